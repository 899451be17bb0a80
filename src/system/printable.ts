import { writeSync } from 'node:fs';
import { bestEffort, DISK_FULL } from './errors.js';

// Control characters drive a terminal, and the direction marks reorder what it shows.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Keeps someone else's text as text on a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    return NAMED[character] ?? (code < 256 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`);
  });
}

/** Prints one `berth:` line. It avoids `process.stderr`, which would make a pipe shared with the agent non-blocking. */
export function say(message: string): void {
  bestEffort(['EPIPE', 'EBADF', 'EAGAIN', 'EIO', ...DISK_FULL], () => writeSync(2, `berth: ${printable(message)}\n`));
}

/** One word of a POSIX shell line. */
export function shellQuote(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, one: string, many: string = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
