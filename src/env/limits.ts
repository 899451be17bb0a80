/** Linux refuses to start a program if one `NAME=value` and its terminator pass 128 KiB. */
export const MAX_VARIABLE_BYTES = 128 * 1024 - 1;
/** Environment and arguments share 1 MiB on macOS. Half is left for the commands that the agent runs. */
export const MAX_TOTAL_BYTES = 512 * 1024;
/** Of the list of variables. What an rc prints is never read, so it needs no limit. */
export const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
/** Past this many files, checking them on each launch stops being cheap. */
export const MAX_TRACKED_FILES = 4000;
export const MAX_SCANNED_BYTES = 1024 * 1024;

/** What a variable costs in `exec`: its text, the equals sign, the terminator and a pointer. */
export function execBytes(name: string, value: string): number {
  return Buffer.byteLength(name) + Buffer.byteLength(value) + 10;
}

export function tooLarge(name: string, value: string): boolean {
  return Buffer.byteLength(name) + 1 + Buffer.byteLength(value) > MAX_VARIABLE_BYTES;
}
