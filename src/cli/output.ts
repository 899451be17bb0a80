import { errorCode, errorMessage } from '../system/errors.js';
import { printable, say } from '../system/printable.js';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** For text of the user's. A tab is harmless, and a diff or a log that is indented with tabs needs it. */
export function printLines(lines: readonly string[]): void {
  for (const line of lines) print(line.split('\t').map(printable).join('\t'));
}

/** Lines up the rows' cells. One that is longer than `widest` sticks out, and does not push the other rows aside. */
export function printColumns(rows: readonly string[][], widest: number = Number.POSITIVE_INFINITY): void {
  const widthOf = (column: number): number =>
    Math.min(widest, Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  for (const row of rows) {
    const cells = row.map((cell, column) => printable(cell).padEnd(widthOf(column)));
    print(cells.join('  ').trimEnd());
  }
}

/** JSON escapes only some of the characters that drive a terminal. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value).replace(/[\x7f-\x9f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`));
}

/** Reports what a command threw: 2 for misuse, 1 for a failure. */
export function fail(error: unknown): void {
  say(errorMessage(error));
  process.exitCode = errorCode(error) === 'usage' ? 2 : 1;
}
