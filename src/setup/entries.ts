import { isDeepStrictEqual } from 'node:util';
import { getNodeValue, type Node } from 'jsonc-parser';
import type { Entry, Json } from './description.js';
import { type JsonText, Unusable } from './json-text.js';

/** An entry that is in a file, with what removing it needs. */
export type Applied = Entry & {
  /** The value that `set` replaced. */
  previous?: Json;
  /** How many keys of `at` were there before. Containers below that are Berth's to remove once they are empty. */
  existed: number;
};

export function jsonOf(node: Node): Json {
  // jsonc-parser's objects have no prototype, which a strict comparison would notice.
  return JSON.parse(JSON.stringify(getNodeValue(node)));
}

export function isPresent(document: JsonText, entry: Entry, directory: string): boolean {
  const node = document.find(entry.at);
  if (!node) return false;
  if ('set' in entry) return isDeepStrictEqual(jsonOf(node), entry.set);
  return ownItems(node, directory).some((own) => own.parent !== node || isDeepStrictEqual(jsonOf(own), entry.append));
}

export function addEntry(document: JsonText, entry: Entry, directory: string): Applied {
  document.ensureRoot();
  const { at } = entry;
  let existed = at.length;
  while (!document.find(at.slice(0, existed))) existed--;
  const node = document.find(at.slice(0, existed)) as Node;
  if (existed === at.length && 'set' in entry) {
    document.replace(node, entry.set);
    return { ...entry, existed, ...(!mentions(node, directory) && { previous: jsonOf(node) }) };
  }
  const wanted = existed < at.length ? 'object' : 'array';
  if (node.type !== wanted) throw new Unusable(`has a "${at.slice(0, existed).join('.')}" that is not an ${wanted}`);
  const leaf = 'set' in entry ? entry.set : [entry.append];
  const [outdated] = ownItems(node, directory);
  if (existed < at.length) document.add(node, nest(at.slice(existed + 1), leaf), at[existed]);
  // An item keeps its place, since some agents trust a hook by its position.
  else if ('append' in entry && outdated) document.replace(outdated, entry.append);
  else if ('append' in entry) document.add(node, entry.append);
  return { ...entry, existed };
}

/** Leaves a value alone that the user has changed since. */
export function removeEntry(document: JsonText, entry: Applied, directory: string): void {
  const node = document.find(entry.at);
  if (!node) return;
  if ('append' in entry) {
    // Each removal moves the text after it, so the items are looked up afresh.
    const next = (): Node | undefined => ownItems(document.find(entry.at), directory)[0];
    for (let own = next(); own; own = next()) document.remove(own);
  } else if (isDeepStrictEqual(jsonOf(node), entry.set) || mentions(node, directory)) {
    if (entry.previous === undefined) document.remove(node);
    else document.replace(node, entry.previous);
  }
  for (let depth = entry.at.length; depth > entry.existed; depth--) {
    const container = document.find(entry.at.slice(0, depth));
    if (container && document.isBlank(container)) document.remove(container);
  }
}

/** The entries as one JSON object, for the user to merge by hand. */
export function snippetOf(entries: Entry[]): string {
  type Tree = { [key: string]: Json };
  const root: Tree = {};
  for (const entry of entries) {
    const parent = entry.at
      .slice(0, -1)
      .reduce((tree, key) => Object.assign(tree, { [key]: tree[key] ?? {} })[key] as Tree, root);
    parent[entry.at.at(-1) ?? ''] = 'set' in entry ? entry.set : [entry.append];
  }
  return JSON.stringify(root, null, 2);
}

function nest(keys: string[], leaf: Json): Json {
  return keys.reduceRight((inner: Json, key): Json => ({ [key]: inner }), leaf);
}

/** Where the user has put a hook of their own into Berth's group, only Berth's hook in it counts. */
function ownItems(array: Node | undefined, directory: string): Node[] {
  if (array?.type !== 'array') return [];
  return (array.children ?? [])
    .filter((item) => mentions(item, directory))
    .flatMap((item) => {
      const shared = item.children
        ?.map((pair) => pair.children?.[1])
        .find(
          (list) =>
            list?.type === 'array' && list.children?.some((o) => o.type === 'object' && !mentions(o, directory)),
        );
      return shared && mentions(shared, directory) ? ownItems(shared, directory) : [item];
    });
}

function mentions(node: Node, directory: string): boolean {
  if (node.type !== 'string') return node.children?.some((child) => mentions(child, directory)) ?? false;
  return namesOwnFile(node.value, directory);
}

/** Only the last parts of Berth's folder are compared, because the home may be quoted, written as $HOME, or have moved. */
export function namesOwnFile(text: string, directory: string): boolean {
  const tail = directory.split(/[\\/]/).slice(-3).join('/');
  return text.replace(/\\+/g, '/').includes(`${tail}/`);
}
