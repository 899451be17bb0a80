import * as v from 'valibot';
import { JsonFile } from '../base/store/json-file.js';
import type { Applied } from './entries.js';

const strings = v.array(v.string());
const splice = v.object({ offset: v.number(), length: v.number(), text: v.string() });
const applied = v.object({ at: strings, existed: v.number() });

/** What setup did to one settings file. It holds no copy of the file, which may have keys in it. */
const SettingsReceiptSchema = v.object({
  created: v.boolean(),
  entries: v.array(v.custom<Applied>((entry) => v.is(applied, entry))),
  /** While the file still has this hash, these splices restore its bytes. */
  exact: v.optional(v.object({ hash: v.string(), undo: v.array(splice) })),
});
export type SettingsReceipt = v.InferOutput<typeof SettingsReceiptSchema>;

/** Where Berth keeps things on this machine. Without the package, the uninstaller could not work these out. */
const PlacesSchema = v.object({
  config: v.string(),
  /** This machine's records and log. */
  state: v.string(),
  /** What the user can delete to be rid of the state. It never holds the config. */
  disposable: v.string(),
  socket: v.string(),
  /** The copies of the call helper. */
  helper: v.string(),
});
export type Places = v.InferOutput<typeof PlacesSchema>;

const ReceiptSchema = v.object({
  version: v.literal(1),
  settings: v.record(v.string(), SettingsReceiptSchema),
  files: strings,
  /** Those that setup made, which undo removes if they are empty. */
  directories: strings,
  /** Only the shared receipt has the next four. Its `settings` are the rc files that have the PATH line. */
  places: v.optional(PlacesSchema),
  processRecords: v.optional(strings),
  workFolders: v.optional(strings),
  /** The last release that brought the setup up to date, or asked the user to. */
  release: v.optional(v.string()),
});
export type Receipt = v.InferOutput<typeof ReceiptSchema>;

export function receiptOrBlank(path: string): Receipt {
  return readReceipt(path) ?? { version: 1, settings: {}, files: [], directories: [] };
}

/** Lists in a receipt only grow, and hold each path once. */
export function union(...lists: (string[] | string | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}

function receiptFile(path: string): JsonFile<Receipt> {
  // Receipts outlive the package and the state directory, so there may be no log to write to.
  return new JsonFile(path, ReceiptSchema, { state: null, indent: 2 });
}

/** Without a usable receipt, undo still finds Berth's entries by the paths in them. A dry run reads too, so it peeks. */
export function readReceipt(path: string): Receipt | undefined {
  return receiptFile(path).peek();
}

export function writeReceipt(path: string, receipt: Receipt | undefined): void {
  const file = receiptFile(path);
  // Reading sets a corrupt receipt aside, so that it is not lost.
  file.read();
  file.writeOrThrow(receipt);
}
