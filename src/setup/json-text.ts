// Edits JSON with comments as text. jsonc-parser's own `modify` reformats the lines around an edit.
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Json } from './description.js';

/** Replaces `length` characters at `offset`. */
export interface Splice {
  offset: number;
  length: number;
  text: string;
}

/** A file that setup must leave alone. The message completes "FILE …". */
export class Unusable extends Error {}

/** An edit keeps the file's byte-order mark. jsonc-parser refuses one, so it gets a space there, which keeps the offsets. */
export function withBlankedMark(text: string): string {
  return text.replace(/^\ufeff/, ' ');
}

export class JsonText {
  /** Applied in order, these give back the text as it was. */
  readonly undo: Splice[] = [];

  constructor(public text: string) {}

  /** Undefined for a text of nothing but comments. */
  root(): Node | undefined {
    const errors: ParseError[] = [];
    const options = { allowTrailingComma: true, allowEmptyContent: true };
    const root = parseTree(withBlankedMark(this.text), errors, options);
    if (errors[0]) {
      const line = this.text.slice(0, errors[0].offset).split('\n').length;
      const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
      throw new Unusable(`is not valid JSON (line ${line}: ${cause.toLowerCase()})`);
    }
    if (root && root.type !== 'object') throw new Unusable('does not hold a JSON object');
    return root;
  }

  /** Of two equal keys the last counts, as it does for the agents. */
  find(path: string[]): Node | undefined {
    const child = (node: Node | undefined, key: string): Node | undefined =>
      node?.type === 'object'
        ? node.children?.findLast((pair) => pair.children?.[0]?.value === key)?.children?.[1]
        : undefined;
    return path.reduce(child, this.root());
  }

  ensureRoot(): void {
    if (this.root()) return;
    const lead = /(?:^\ufeff?|\n)$/.test(this.text) ? '' : this.#newline();
    this.#splice(this.text.length, 0, `${lead}{}${this.#newline()}`);
  }

  /** Adds a last item to an array, or with `key` a last property to an object, laid out like its neighbours. */
  add(container: Node, value: Json, key?: string): void {
    const close = container.offset + container.length - 1;
    const last = container.children?.at(-1);
    const end = this.text.slice(0, close).trimEnd().length;
    const closesOnOwnLine = this.text.slice(end, close).includes('\n');
    const spread = last ? closesOnOwnLine : !container.parent || this.text.trim().includes('\n');
    const outer = this.#indentAt(container.offset);
    const indent = last && this.#indentAt(last.offset) !== outer ? this.#indentAt(last.offset) : outer + this.#unit();
    const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
    const trailingComma = last && this.#commaAfter(last) !== undefined;
    const item = label + this.#format(value, spread ? indent : undefined) + (trailingComma ? ',' : '');
    const tail = spread && !closesOnOwnLine ? this.#newline() + outer : '';
    this.#splice(end, 0, (spread ? this.#newline() + indent : last ? ' ' : '') + item + tail);
    if (last && !trailingComma) this.#splice(last.offset + last.length, 0, ',');
  }

  replace(node: Node, value: Json): void {
    const spread = this.text.slice(node.offset, node.offset + node.length).includes('\n');
    this.#splice(node.offset, node.length, this.#format(value, spread ? this.#indentAt(node.offset) : undefined));
  }

  /** Removes an array's item, or a value with its key, and one comma. Comments around it stay. */
  remove(value: Node): void {
    const node = value.parent?.type === 'property' ? value.parent : value;
    const siblings = node.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(node) - 1];
    const following = this.#commaAfter(node);
    const preceding = following === undefined && previous ? this.#commaAfter(previous) : undefined;
    if (following !== undefined) this.#splice(following, 1, '');
    const end = node.offset + node.length;
    const start = this.text.slice(0, node.offset).trimEnd().length;
    // What follows on this line must not be drawn up into a comment on the line before.
    const joinsLines = this.text.slice(start, node.offset).includes('\n') && !/^[ \t]*\r?\n/.test(this.text.slice(end));
    const from = joinsLines ? node.offset : start;
    this.#splice(from, end - from, '');
    if (preceding !== undefined) this.#splice(preceding, 1, '');
  }

  isBlank(node: Node): boolean {
    return /^[[{]\s*[\]}]$/.test(this.text.slice(node.offset, node.offset + node.length));
  }

  #commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(node.offset + node.length);
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  }

  #format(value: Json, indent: string | undefined): string {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, this.#unit()).replaceAll('\n', this.#newline() + indent);
  }

  #indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
  }

  #unit(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
  }

  #newline(): string {
    return this.text.includes('\r\n') ? '\r\n' : '\n';
  }

  #splice(offset: number, length: number, text: string): void {
    this.undo.unshift({ offset, length: text.length, text: this.text.slice(offset, offset + length) });
    this.text = applySplices(this.text, [{ offset, length, text }]);
  }
}

export function applySplices(start: string, splices: Splice[]): string {
  return splices.reduce(
    (all, { offset, length, text }) => all.slice(0, offset) + text + all.slice(offset + length),
    start,
  );
}
