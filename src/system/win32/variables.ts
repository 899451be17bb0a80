// Environments as Windows keeps them: names have no case, and a block is `NAME=value` strings ended by an empty one.

export type Variables = Record<string, string | undefined>;

/** Of several spellings the last wins, as it does in a block. */
export function lookUp(env: Variables, name: string): string | undefined {
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}

export function encodeBlock(env: Variables): Buffer {
  const entries = new Map<string, string>();
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined) entries.set(name.toUpperCase(), `${name}=${value}\0`);
  }
  const sorted = [...entries.keys()].sort().map((key) => entries.get(key));
  return Buffer.from(`${sorted.join('') || '\0'}\0`, 'utf16le');
}

/** With `names`, only those, spelled as asked. */
export function decodeBlock(block: Buffer, names?: readonly string[]): Record<string, string> {
  const found: Record<string, string> = {};
  for (const entry of block.toString('utf16le').split('\0')) {
    if (!entry) break;
    // A name that starts with = is cmd.exe's note of a drive's directory.
    const name = entry.slice(0, Math.max(0, entry.indexOf('=')));
    const key = names ? names.find((one) => one.toUpperCase() === name.toUpperCase()) : name;
    // Copied, because a slice would keep the whole block alive.
    if (key) found[key] = Buffer.from(entry.slice(name.length + 1), 'utf16le').toString('utf16le');
  }
  return found;
}
