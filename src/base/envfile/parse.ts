import { type Assignment, readAssignments } from './assignments.js';
import { StatementReader } from './grammar.js';
import { keyOf } from './keys.js';
import { ParseFailure } from './tokens.js';

/** Whole lines of a file. All text here is latin1, one character a byte, so that any encoding survives. */
export interface Statement {
  text: string;
  /** Empty for a comment or a blank line. Absent when the statement is not understood, and so may do anything. */
  assignments?: Assignment[];
}

export interface Damage {
  /** Counted from 1. */
  line: number;
  /** Completes "line N …", and never quotes the file. */
  reason: string;
}

export interface Parsed {
  statements: Statement[];
  damage: Damage[];
  /** The damaged lines, which are not among the statements. */
  rejected: string;
}

export type Dialect = 'bash' | 'zsh';

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const EXIT = /^[ \t]*exit(?:[ \t]+\d+)?[ \t;\r]*$/m;
const ZSH_FORMS = /[({]|\[\[|\b(?:for|foreach|repeat|select|while|until)\b/;
const MAX_REPORTED = 20;
const MAX_REMEMBERED = 50_000;

/** Takes time linear in the text, and runs nothing. */
export function parse(content: string, dialect: Dialect = 'bash'): Parsed {
  const text = content.startsWith(BYTE_ORDER_MARK) ? content.slice(BYTE_ORDER_MARK.length) : content;
  const parsed: Parsed = { statements: [], damage: [], rejected: '' };
  // A file that has grown is mostly the same few lines.
  const known = new Map<string, Statement>();
  const lineAt = lineCounter(text);
  for (let at = 0; at < text.length; ) {
    const line = text.slice(at, endOfLine(text, at));
    const key = keyOf(line);
    const { source, fault } = known.has(key) ? { source: line } : readStatement(text, at);
    if (fault && !isCertain(fault, source, dialect)) {
      parsed.statements.push({ text: text.slice(at) });
      break;
    }
    const reason = fault?.reason ?? (known.has(key) ? undefined : findHarm(source, line));
    // Past a fault that spans lines there is no telling code from the inside of a string or of a condition.
    const taken = fault && source !== line ? text.slice(at) : source;
    if (reason) {
      if (parsed.damage.length < MAX_REPORTED) parsed.damage.push({ line: lineAt(at), reason });
      salvage(parsed, taken, fault ? line.length : taken.length);
    } else {
      const statement = known.get(key) ?? { text: source, assignments: readAssignments(source) };
      if (source === line && known.size < MAX_REMEMBERED) known.set(key, statement);
      parsed.statements.push(statement);
    }
    at += taken.length;
  }
  return parsed;
}

export function render(statements: Statement[]): string {
  return statements.map(({ text }) => text).join('');
}

function readStatement(text: string, start: number): { source: string; fault?: ParseFailure } {
  const reader = new StatementReader(text, start);
  try {
    reader.read();
    return { source: text.slice(start, reader.at) };
  } catch (fault) {
    if (!(fault instanceof ParseFailure)) throw fault;
    return { source: text.slice(start, endOfLine(text, Math.max(start, reader.at - 1))), fault };
  }
}

function isCertain({ kind }: ParseFailure, source: string, dialect: Dialect): boolean {
  if (kind === 'quote' || source.includes('\0')) return true;
  // Nesting that deepens line after line is a hook that appends an unclosed opener at every start.
  if (kind === 'depth') return source.trimEnd().includes('\n');
  // Git for Windows' bash drops carriage returns, so there `then\r` is a keyword.
  if (/\b(?:then|do|in|fi|done|esac)\r|[{}]\r/.test(source)) return false;
  return dialect === 'bash' || !ZSH_FORMS.test(source);
}

function findHarm(source: string, firstLine: string): string | undefined {
  if (source.includes('\0')) return 'holds a NUL byte, as UTF-16 text does';
  return EXIT.test(firstLine) ? 'exits the shell before the command runs' : undefined;
}

/** Of damaged text, only lines that are complete exports are kept: they can run nothing. */
function salvage(parsed: Parsed, text: string, from: number): void {
  parsed.rejected += text.slice(0, from);
  for (let at = from; at < text.length; ) {
    const line = text.slice(at, endOfLine(text, at));
    const assignments = line.startsWith('export ') && !line.includes('\0') ? readAssignments(line) : undefined;
    if (assignments) parsed.statements.push({ text: line, assignments });
    else parsed.rejected += line;
    at += line.length;
  }
}

function endOfLine(text: string, at: number): number {
  return text.indexOf('\n', at) + 1 || text.length;
}

/** For offsets asked in rising order. */
function lineCounter(text: string): (offset: number) => number {
  let at = 0;
  let line = 1;
  return (offset: number): number => {
    for (; at < offset; line++) at = endOfLine(text, at);
    return line;
  };
}
