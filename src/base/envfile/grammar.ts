import { ParseFailure, type Token, Tokenizer } from './tokens.js';

const CLOSERS = new Set(['then', 'elif', 'else', 'fi', 'do', 'done', 'esac', '}']);
const JOINERS = new Set(['&&', '||', '|', '|&']);
const CASE_ENDS = [';;', ';&', ';;&', 'esac'];
const REDIRECTION = /^(?:[<>]|&>)/;

/** Finds where one top-level statement ends, so that nothing inside an `if` or a function is taken for one. */
export class StatementReader extends Tokenizer {
  #ahead: Token | undefined;

  /** Leaves `at` after the statement's last line, or throws a `ParseFailure` with `at` where it was noticed. */
  read(): void {
    while (!this.#take('\n') && this.#peek().text !== '') this.#readCommands(['\n', '']);
  }

  protected readSubstitution(): void {
    this.#readList([')'], true);
  }

  #readList(closers: string[], mayBeEmpty: boolean = false): string {
    return this.nested(() => {
      for (let filled = mayBeEmpty; ; filled = true) {
        this.#skipNewlines();
        if (filled && closers.includes(this.#peek().text)) return this.#next().text;
        this.#readCommands(['\n', ...closers]);
      }
    });
  }

  #readCommands(followers: string[]): void {
    this.#readCommand();
    while (JOINERS.has(this.#peek().text)) {
      this.#next();
      this.#skipNewlines();
      this.#readCommand();
    }
    if (!this.#take(';') && !this.#take('&') && !followers.includes(this.#peek().text)) this.#refuse();
  }

  #readCommand(): void {
    while (this.#take('!') || this.#take('time')) if (this.#peek().text === '\n') return;
    const first = this.#peek();
    if (first.isWord ? CLOSERS.has(first.text) : first.text !== '(' && !REDIRECTION.test(first.text)) this.#refuse();
    const compound = this.#readCompound();
    for (let words = 0; ; words++) {
      const { text, isWord } = this.#peek();
      if (isWord && (!compound || /^\d+$/.test(text))) this.#next();
      else if (!isWord && REDIRECTION.test(text)) this.#readRedirection();
      else {
        if (text === '(' && words === 1 && !first.text.includes('=')) this.#readFunction();
        return;
      }
    }
  }

  #readCompound(): boolean {
    if (this.#take('if')) this.#readIf();
    else if (this.#take('case')) this.#readCase();
    else if (this.#take('{')) this.#readList(['}']);
    else if (this.#take('[[')) this.#skipPast(']]');
    else if (this.#take('function')) {
      this.#word();
      this.#readFunction();
    } else if (this.#take('while') || this.#take('until')) {
      this.#readList(['do']);
      this.#readList(['done']);
    } else if (this.#take('for') || this.#take('select')) {
      this.#skipPast('do');
      this.#readList(['done']);
    } else if (!this.#take('(')) return false;
    else if (this.text[this.at] === '(') this.readGroup(')');
    else this.#readList([')']);
    return true;
  }

  #readIf(): void {
    let closer = 'elif';
    while (closer === 'elif') {
      this.#readList(['then']);
      closer = this.#readList(['elif', 'else', 'fi']);
    }
    if (closer === 'else') this.#readList(['fi']);
  }

  #readCase(): void {
    this.#word();
    this.#skipNewlines();
    if (!this.#take('in')) this.#refuse();
    do {
      this.#skipNewlines();
      if (this.#take('esac')) return;
      this.#skipPast(')');
    } while (this.#readList(CASE_ENDS, true) !== 'esac');
  }

  #readFunction(): void {
    if (this.#take('(') && !this.#take(')')) this.#refuse();
    this.#skipNewlines();
    this.nested(() => this.#readCommand());
  }

  #readRedirection(): void {
    const operator = this.#next().text;
    const target = this.#word();
    if (operator === '<<' || operator === '<<-') this.expectHereDocument(target, operator === '<<-');
  }

  #skipPast(text: string): void {
    while (!this.#take(text)) if (this.#next().text === '') this.#refuse();
  }

  #skipNewlines(): void {
    while (this.#take('\n'));
  }

  #word(): string {
    return this.#peek().isWord ? this.#next().text : this.#refuse();
  }

  #take(text: string): boolean {
    return this.#peek().text === text && Boolean(this.#next());
  }

  #peek(): Token {
    this.#ahead ??= this.readToken();
    return this.#ahead;
  }

  #next(): Token {
    const token = this.#peek();
    this.#ahead = undefined;
    return token;
  }

  // The reason never quotes the text, which may be a secret.
  #refuse(): never {
    throw new ParseFailure(
      'grammar',
      this.#peek().text === '' ? 'starts a command that never ends' : 'has a syntax error',
    );
  }
}
