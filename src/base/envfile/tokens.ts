/**
 * `quote`: a quote, substitution or here-document is never closed, which no shell accepts.
 * `grammar`: not valid in bash, though zsh has forms of its own. `depth`: too deeply nested to judge.
 */
export type FailureKind = 'quote' | 'grammar' | 'depth';

/** Not an Error, because a damaged file can raise a million of these and a stack trace is slow to make. */
export class ParseFailure {
  constructor(
    readonly kind: FailureKind,
    readonly reason: string,
  ) {}
}

export interface Token {
  /** The source text, which is empty at the end of the input. */
  text: string;
  isWord: boolean;
}

const MAX_DEPTH = 100;
const BLANKS = /[ \t]*/y;
const OPERATOR = /\n|;;&|;[;&]?|&&|&>>?|&|\|[|&]?|<<[<-]?|<[&>]|>[>&|]|[<>](?!\()|[()]/y;
const PLAIN = /[^ \t\n;&|<>()'"`$\\]*/y;
const OPENS_GROUP = /^[A-Za-z_]\w*\+?=$|[?*+@!<>]$/;

/** Cuts shell text into words and operators. It expands nothing. */
export abstract class Tokenizer {
  #depth = 0;
  #hereDocuments: { end: string; stripTabs: boolean }[] = [];

  constructor(
    protected readonly text: string,
    public at: number,
  ) {}

  /** Reads the commands of a `$(…)` and its closing parenthesis. */
  protected abstract readSubstitution(): void;

  protected nested<T>(read: () => T): T {
    if (++this.#depth > MAX_DEPTH) throw new ParseFailure('depth', 'is nested too deeply');
    const result = read();
    this.#depth--;
    return result;
  }

  protected expectHereDocument(word: string, stripTabs: boolean): void {
    this.#hereDocuments.push({ end: word.replace(/['"\\]/g, ''), stripTabs });
  }

  protected readToken(): Token {
    while (this.#skip(BLANKS) && this.text.startsWith('\\\n', this.at)) this.#readEscape();
    if (this.text[this.at] === '#') this.at = this.#lineEnd();
    const start = this.at;
    const isWord = start < this.text.length && !this.#skip(OPERATOR);
    if (isWord) this.#readWord();
    const text = this.text.slice(start, this.at);
    if (text === '\n' || text === '') this.#readHereDocuments();
    return { text, isWord };
  }

  /** Reads past the `close` that matches an opener just read. */
  protected readGroup(close: ')' | '}' | '"', quoted: boolean = close === '"'): void {
    this.nested(() => {
      for (let next = this.text[this.at]; next !== close; next = this.text[this.at]) {
        if (next === undefined) throw new ParseFailure('quote', `lacks a closing ${close}`);
        if (this.#readQuoted(quoted)) continue;
        this.at++;
        if (next === '(' && close === ')') this.readGroup(')');
      }
      this.at++;
    });
  }

  #readWord(): void {
    for (const start = this.at; ; ) {
      const piece = this.at;
      this.#skip(PLAIN);
      if (this.#readQuoted(false)) continue;
      if (this.at === start && '<>'.includes(this.text[this.at] ?? ' ')) this.at++;
      if (this.text[this.at] !== '(' || !OPENS_GROUP.test(this.text.slice(piece, this.at))) return;
      this.at++;
      this.readGroup(')');
    }
  }

  /** Reads one escape, quotation or expansion, if one starts here. */
  #readQuoted(inQuotes: boolean): boolean {
    const first = this.text[this.at];
    if (first === '\\') this.#readEscape();
    else if (first === '$') this.#readExpansion(inQuotes);
    else if (first === '`' || (first === "'" && !inQuotes)) this.#readUntil(first, first === '`');
    else if (first === '"') {
      this.at++;
      this.readGroup('"');
    } else return false;
    return true;
  }

  #readEscape(): void {
    this.at += 2;
    const continued = this.at > this.text.length || (this.at === this.text.length && this.text.endsWith('\n'));
    if (continued) throw new ParseFailure('quote', 'ends in a backslash');
  }

  #readExpansion(inQuotes: boolean): void {
    const next = this.text[++this.at];
    if (next === "'" && !inQuotes) this.#readUntil("'", true);
    if (next !== '(' && next !== '{' && next !== '$') return;
    this.at++;
    if (next === '{') this.readGroup('}', inQuotes);
    else if (next === '(' && this.text[this.at] === '(') this.readGroup(')');
    else if (next === '(') this.readSubstitution();
  }

  #readUntil(close: string, escapes: boolean): void {
    for (this.at++; this.text[this.at] !== close; this.at += escapes && this.text[this.at] === '\\' ? 2 : 1) {
      if (this.at >= this.text.length) throw new ParseFailure('quote', `lacks a closing ${close}`);
    }
    this.at++;
  }

  #readHereDocuments(): void {
    for (const { end, stripTabs } of this.#hereDocuments.splice(0)) {
      for (let line: string | undefined; (stripTabs ? line?.replace(/^\t+/, '') : line) !== end; ) {
        if (this.at >= this.text.length) throw new ParseFailure('quote', 'has a here-document with no end');
        line = this.text.slice(this.at, this.#lineEnd());
        this.at = Math.min(this.at + line.length + 1, this.text.length);
      }
    }
  }

  #lineEnd(): number {
    const end = this.text.indexOf('\n', this.at);
    return end < 0 ? this.text.length : end;
  }

  #skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }
}
