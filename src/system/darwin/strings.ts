// The arguments and variables of a process. XNU gives a count, the program's path, padding, and then those strings.
import { cString, sysctl, sysctlNumber } from './libsystem.js';

const [CTL_KERN, KERN_PROCARGS2] = [1, 49];

let buffer: Buffer | undefined;

/** The next call overwrites the answer. */
export function readStrings(pid: number): Buffer {
  // A smaller buffer gets the end of the strings without their start, and a larger one is refused.
  buffer ??= Buffer.alloc(sysctlNumber('kern.argmax') ?? 256 * 1024);
  return sysctl([CTL_KERN, KERN_PROCARGS2, pid], buffer) ?? Buffer.alloc(0);
}

/** Where the first `count` strings from `offset` start, and where the rest do. */
function split(block: Buffer, offset: number, count: number): { starts: number[]; rest: number } {
  const starts: number[] = [];
  let rest = offset;
  for (; starts.length < count && rest < block.length; rest = block.indexOf(0, rest) + 1 || block.length) {
    starts.push(rest);
  }
  return { starts, rest };
}

function skipPadding(block: Buffer, offset: number): number {
  let at = offset;
  while (block[at] === 0) at++;
  return at;
}

function splitArguments(block: Buffer): ReturnType<typeof split> {
  return split(block, skipPadding(block, split(block, 4, 1).rest), block.length < 4 ? 0 : block.readInt32LE(0));
}

export function parseArguments(block: Buffer): string[] {
  const words = splitArguments(block).starts.map((start) => cString(block, start));
  while (words.at(-1) === '') words.pop();
  return words;
}

export function parseVariables(block: Buffer, names?: readonly string[]): Record<string, string> {
  const found: Record<string, string> = {};
  // A process that sets its title blanks what is left of its arguments.
  const from = skipPadding(block, splitArguments(block).rest);
  // Past an empty string come the loader's own settings.
  const end = block.indexOf('\0\0', from);
  for (const entry of block.toString('utf8', from, end < 0 ? block.length : end).split('\0')) {
    const name = entry.slice(0, Math.max(0, entry.indexOf('=')));
    // Copied, because a slice would keep the whole environment alive.
    if (name && (names?.includes(name) ?? true)) found[name] ??= Buffer.from(entry.slice(name.length + 1)).toString();
  }
  return found;
}
