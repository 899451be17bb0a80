import { isUtf8 } from 'node:buffer';
import { MAX_ANSWER_BYTES, MAX_VARIABLE_BYTES } from '../limits.js';
import { BEFORE_PROMPT, END, OVERSIZED } from '../shells/shell.js';

/** Why a variable that the shell exports cannot be passed on. */
export type Unusable = 'too-large' | 'not-utf8';

export interface Exported {
  values: Map<string, string>;
  unusable: Map<string, Unusable>;
}

export function nothingExported(): Exported {
  return { values: new Map(), unusable: new Map() };
}

/** Reads NUL-terminated `NAME=value` records. A list counts only once its end marker has come. */
export class AnswerReader {
  /** The last complete list. */
  exported: Exported | undefined;
  /** The shell read all its start-up files before it wrote that list. */
  final = false;
  /** That list has all that the start-up files export, but not all that they left for the first prompt. */
  beforePrompt = false;
  overflowed = false;
  #list = nothingExported();
  #pending: Buffer[] = [];
  #bytes = 0;

  push(chunk: Buffer): void {
    this.#bytes += chunk.length;
    this.overflowed ||= this.#bytes > MAX_ANSWER_BYTES;
    if (this.overflowed) return;
    let start = 0;
    for (let end = chunk.indexOf(0); end >= 0 && !this.final; end = chunk.indexOf(0, start)) {
      this.#take(Buffer.concat([...this.#pending.splice(0), chunk.subarray(start, end)]));
      start = end + 1;
    }
    this.#pending.push(chunk.subarray(start));
  }

  #take(record: Buffer): void {
    const equals = record.indexOf('=');
    if (equals < 1) return;
    const name = record.toString('utf8', 0, equals);
    const { values, unusable } = this.#list;
    if (record.length > MAX_VARIABLE_BYTES) unusable.set(name, 'too-large');
    // Node would pass on U+FFFD in place of the bytes.
    else if (!isUtf8(record)) unusable.set(name, 'not-utf8');
    else {
      const value = record.toString('utf8', equals + 1);
      if (name === END) this.#end(value);
      else if (name !== OVERSIZED) values.set(name, value);
      else for (const large of value.match(/\S+/g) ?? []) unusable.set(large, 'too-large');
    }
  }

  #end(kind: string): void {
    this.exported = this.#list;
    this.final = kind === 'final';
    this.beforePrompt = kind === BEFORE_PROMPT;
    this.#list = nothingExported();
  }
}
