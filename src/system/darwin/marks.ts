import type { ProcessSource } from '../types.js';
import { cString } from './kernel.js';

/** The call helper leaves its call's file open here, for every process of the call to inherit. */
export const CALL_DESCRIPTOR = 9;

export interface MarkReader {
  /** As KERN_PROCARGS2 gives them: a count, the program's path, padding, the arguments, the variables. */
  strings(pid: number): Buffer | undefined;
  /** The path of the file that is open as CALL_DESCRIPTOR. */
  callFile(pid: number): string | undefined;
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

/**
 * The part of a process source that says whose a process is, on a system with no tag and no cgroups. macOS hides the
 * variables of Apple's own programs, such as /bin/sleep and /bin/zsh, so the call's open file stands in for them.
 */
export function portableMarks(
  reader: MarkReader,
): Pick<ProcessSource, 'argv' | 'environment' | 'tag' | 'setTag' | 'cgroup' | 'pulse'> {
  const strings = (pid: number): Buffer => reader.strings(pid) ?? Buffer.alloc(0);
  return {
    argv: (pid): string[] => parseArguments(strings(pid)),
    environment(pid, names): Record<string, string> {
      const found = parseVariables(strings(pid), names);
      if (found.BERTH_SESSION || !names?.includes('BERTH_SESSION')) return found;
      // A sandboxed command can't make a call's file, so it holds the folder of those files instead.
      const [, session, call] = /\/sessions\/(\w{7})\/calls(?:\/(\d+)|$)/.exec(reader.callFile(pid) ?? '') ?? [];
      return session ? { ...found, BERTH_SESSION: session, ...(call && { BERTH_CALL: call }) } : found;
    },
    tag: (): undefined => undefined,
    setTag: (): boolean => false,
    cgroup: (): undefined => undefined,
    pulse: (): undefined => undefined,
  };
}
