import { dirname, extname, join, normalize } from 'node:path';
import { MAX_TRACKED_FILES } from '../limits.js';
import { RAN, TRACED } from '../shells/shell.js';
import type { Dependency } from './stamps.js';
import { isVirtual } from './words.js';

const MAX_LINE = 8192;
const ZSH_SOURCED = ':1> <sourcetrace>';
/** A command or test and its absolute operand, as bash and fish print them. */
const USE = /(?:^|\s)(source|\.|cat|-[efrs]) (\/(?:[^\s\\]|\\.)*|\$?'[~/](?:'\\''|[^'\\]|\\.)*')(?=\s|$)/g;

function unquote(word: string): string {
  const inner = word.replace(/^\$?'(.*)'$/s, '$1').replaceAll("'\\''", "'");
  const byte = (_: string, octal?: string, hex?: string, plain?: string): string =>
    plain ?? String.fromCharCode(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? '', 16));
  return inner.replace(/\\(?:([0-7]{3})|[xX]([0-9a-fA-F]{2})|(.))/g, byte);
}

/** Picks the paths out of a shell's trace as it streams by. The rest, which holds values, is dropped. */
export class TraceReader {
  /** Files whose commands ran. */
  readonly ran = new Set<string>();
  /** Those, and files that the shell was told to source. */
  readonly sourced = new Set<string>();
  /** The trace lasted through the whole start-up. */
  complete = false;
  readonly #others = new Set<Dependency>();
  #line = '';

  constructor(readonly home: string) {}

  push(chunk: Buffer): void {
    const lines = (this.#line + chunk.toString('latin1')).split('\n');
    this.#line = (lines.pop() ?? '').slice(0, MAX_LINE);
    for (const line of lines) {
      if (line === TRACED) this.complete = true;
      else if (line.startsWith(`${RAN} /`)) this.#add(RAN, line.slice(RAN.length + 1));
      else if (line.endsWith(ZSH_SOURCED)) this.#add('source', line.slice(line.indexOf('+/') + 1, -ZSH_SOURCED.length));
      else if (line.length < MAX_LINE) {
        for (const [, verb = '', word = ''] of line.matchAll(USE)) this.#add(verb, unquote(word));
      }
    }
  }

  /** A file that runs from a directory of its kind was likely found by a pattern, which a new sibling would match. */
  dependencies(): Dependency[] {
    const siblings = [...this.sourced]
      .filter((path) => ![this.home, '/etc', '/tmp'].includes(dirname(path)))
      .filter((path) => extname(path) || dirname(path).endsWith('.d'))
      .map((path): Dependency => `glob:${join(dirname(path), `*${extname(path)}`)}`);
    return [...this.#others, ...[...this.sourced].map((path): Dependency => `stat:${path}`), ...siblings];
  }

  #add(verb: string, bytes: string): void {
    const text = Buffer.from(bytes, 'latin1').toString();
    const path = normalize(text.replace(/^~(?=\/)/, () => this.home));
    if (isVirtual(path) || !/^\/.*[^/]$/.test(path) || this.sourced.size + this.#others.size > MAX_TRACKED_FILES)
      return;
    if (verb === RAN) this.ran.add(path);
    if (verb === 'cat') this.#others.add(`stat:${path}`);
    else if (verb.startsWith('-')) this.#others.add(`exists:${path}`);
    else this.sourced.add(path);
  }
}
