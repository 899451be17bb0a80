import { errorCode, errorMessage } from '../system/errors.js';
import { say } from '../system/printable.js';

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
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
