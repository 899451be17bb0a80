import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Entry } from './description.js';
import { type Applied, addEntry, isPresent, removeEntry } from './entries.js';
import { applySplices, JsonText } from './json-text.js';
import type { SettingsReceipt } from './receipt.js';

interface Subject {
  /** Undefined when the file does not exist. */
  text: string | undefined;
  entries: Entry[];
  receipt: SettingsReceipt | undefined;
  directory: string;
}

export function withEntries({ text, entries, receipt, directory }: Subject): {
  text: string;
  receipt: SettingsReceipt;
} {
  const document = new JsonText(text ?? '');
  const earlier = text === undefined ? undefined : receipt;
  const recorded = (entry: Entry): Applied | undefined => earlier?.entries.find((old) => samePlace(old, entry));
  for (const old of earlier?.entries.toReversed() ?? []) {
    if (!entries.some((entry) => samePlace(old, entry))) removeEntry(document, old, directory);
  }
  let adopted = false;
  const applied = entries.map((entry): Applied => {
    const old = recorded(entry);
    if (isPresent(document, entry, directory)) {
      adopted ||= !old;
      return { ...entry, existed: old?.existed ?? 0, ...(old && { previous: old.previous }) };
    }
    const added = addEntry(document, entry, directory);
    const replacedOwn =
      old && 'set' in old && (added.previous === undefined || isDeepStrictEqual(added.previous, old.set));
    const existed = Math.min(added.existed, old?.existed ?? added.existed);
    return { ...added, existed, previous: replacedOwn ? old.previous : added.previous };
  });
  // The bytes can be restored only if every entry of Berth's is accounted for by a splice.
  const history = earlier ? (earlier.exact?.hash === hash(text) ? earlier.exact.undo : undefined) : [];
  const exact = history && !adopted ? { hash: hash(document.text), undo: [...document.undo, ...history] } : undefined;
  return { text: document.text, receipt: { created: earlier?.created ?? text === undefined, entries: applied, exact } };
}

/** Undefined when the file should go, because setup made it and nothing else is in it. */
export function withoutEntries({ text, entries, receipt, directory }: Subject): string | undefined {
  if (text === undefined) return undefined;
  const document = new JsonText(receipt?.exact?.hash === hash(text) ? applySplices(text, receipt.exact.undo) : text);
  if (document.text === text) {
    // With no receipt, an empty container is only known to be Berth's if one of its entries was in it.
    const found = (): Applied[] =>
      entries.filter((entry) => isPresent(document, entry, directory)).map((entry) => ({ ...entry, existed: 0 }));
    for (const entry of (receipt?.entries ?? found()).toReversed()) removeEntry(document, entry, directory);
  }
  return receipt?.created && /^\s*(?:\{\s*\}\s*)?$/.test(document.text) ? undefined : document.text;
}

function samePlace(a: Entry, b: Entry): boolean {
  return isDeepStrictEqual(a.at, b.at) && 'set' in a === 'set' in b;
}

export function hash(text: string | undefined): string {
  return createHash('sha256')
    .update(text ?? '')
    .digest('hex');
}
