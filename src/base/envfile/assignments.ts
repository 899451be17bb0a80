/** A piece of a value: fixed text, or an expansion that depends on nothing but the variables that it reads. */
export type Part = { literal: string } | { source: string; reads: string[] };

export interface Assignment {
  name: string;
  /** Absent for `export NAME`, which keeps the value, and for `unset NAME`. */
  value?: Part[];
  verb: 'export' | 'unset' | 'assign';
}

const VERB = /(export|unset)[ \t]+/y;
const NAME = /[A-Za-z_]\w*/y;
const BLANKS = /[ \t]*/y;
const LINE_END = /(?:#[^\n]*)?(?:\n|$)/y;
// zsh takes `[` for a subscript and `:h` for a modifier even without braces.
const BARE_READ = /\$([A-Za-z_]\w*)(?![\w[]|:[A-Za-z&])/y;
const BRACED_READ = /\$\{[A-Za-z_]\w*(?::?[-+](?:[\w@%+:,./-]|\$[A-Za-z_]\w*(?!\w|:[A-Za-z])){0,1024})?\}/y;
const SINGLE_QUOTED = /'[^']*'/y;
const DOUBLE_QUOTED = /[^"$`\\]+/y;
// zsh expands a `=` that starts a value or follows a colon, so one is taken only after a letter or digit.
const UNQUOTED = /(?:\w=*|[@%+:,./\r\x80-\xff-]){1,4096}/y;
const HOME = /(?<=[=:])~(?=[/: \t\n;]|$)/y;
const ESCAPED = /\\[^\n]/y;
const C_QUOTED = /\$'(?:[^'\\]|\\[^c]){0,4096}'/y;

/** Variables that a shell computes, or ties to another, or that change how it reads what follows. */
const SPECIAL = new RegExp(
  '^(?:_|IFS|S?RANDOM|SECONDS|LINENO|EPOCH\\w+|BASH\\w*|ZSH_\\w+|FUNCNAME|PIPESTATUS|OPT(?:IND|ARG)|E?[UG]ID|PPID|' +
    'USERNAME|SHELLOPTS|POSIXLY_CORRECT|HIST(?:CMD|CHARS|SIZE)|SAVEHIST|SHLVL|COLUMNS|LINES|R?PS\\d|[RS]?PROMPT\\d?|' +
    '(?:f|cd|man|mail|module_)?path|argv|status|prompt|psvar|fignore|watch|histchars|options|commands|functions)$',
);

export function readsOf(value: Part[] | undefined): string[] {
  return value?.flatMap((part) => ('reads' in part ? part.reads : [])) ?? [];
}

/** What a statement assigns, or undefined unless assigning is provably all that it does, in bash and in zsh. */
export function readAssignments(statement: string): Assignment[] | undefined {
  const cursor = new Cursor(statement);
  const assignments: Assignment[] = [];
  while (cursor.skip(BLANKS) && !cursor.skip(LINE_END)) {
    const command = readCommand(cursor);
    if (!command) return undefined;
    for (const assignment of command) assignments.push(assignment);
    cursor.take(';');
  }
  return cursor.at === statement.length ? assignments : undefined;
}

function readCommand(cursor: Cursor): Assignment[] | undefined {
  const verb = (cursor.match(VERB)?.trim() ?? 'assign') as Assignment['verb'];
  const command: Assignment[] = [];
  const assigned = new Set<string>();
  do {
    const name = cursor.match(NAME);
    if (!name || SPECIAL.test(name)) return undefined;
    const hasValue = verb !== 'unset' && cursor.take('=');
    const value = hasValue ? readValue(cursor) : undefined;
    if ((hasValue || verb === 'assign') && !value) return undefined;
    // Shells differ on whether `export A=1 B=$A` reads the old A or the new.
    if (!cursor.atWordEnd() || readsOf(value).some((read) => assigned.has(read) || SPECIAL.test(read)))
      return undefined;
    assigned.add(name);
    command.push({ name, value, verb });
  } while (cursor.skip(BLANKS) && !cursor.atWordEnd() && cursor.next() !== '#');
  return command;
}

function readValue(cursor: Cursor): Part[] | undefined {
  const parts: Part[] = [];
  for (let quoted = false; quoted || !cursor.atWordEnd(); ) {
    if (cursor.take('"')) {
      quoted = !quoted;
      continue;
    }
    const part = readExpansion(cursor) ?? (quoted ? readQuoted(cursor) : readUnquoted(cursor));
    if (!part) return undefined;
    const last = parts.at(-1);
    if (last && 'literal' in last && 'literal' in part) last.literal += part.literal;
    else parts.push(part);
  }
  return parts;
}

function readExpansion(cursor: Cursor): Part | undefined {
  if (cursor.next() !== '$') return undefined;
  const source = cursor.match(BARE_READ) ?? cursor.match(BRACED_READ);
  return source ? { source, reads: source.match(/(?<=\$\{?)\w+/g) ?? [] } : undefined;
}

function readQuoted(cursor: Cursor): Part | undefined {
  const escaped = cursor.match(ESCAPED);
  const literal = escaped ? escaped.replace(/\\(["$`\\])/, '$1') : cursor.match(DOUBLE_QUOTED);
  return literal === undefined ? undefined : { literal };
}

function readUnquoted(cursor: Cursor): Part | undefined {
  const literal = cursor.match(SINGLE_QUOTED)?.slice(1, -1) ?? cursor.match(UNQUOTED) ?? cursor.match(ESCAPED)?.[1];
  if (literal !== undefined) return { literal };
  if (cursor.skip(HOME)) return { source: '~', reads: ['HOME'] };
  const source = cursor.match(C_QUOTED);
  return source ? { source, reads: [] } : undefined;
}

class Cursor {
  at = 0;

  constructor(readonly text: string) {}

  next(): string | undefined {
    return this.text[this.at];
  }

  atWordEnd(): boolean {
    return ' \t\n;'.includes(this.next() ?? '\n');
  }

  take(character: string): boolean {
    return this.next() === character && ++this.at > 0;
  }

  skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  match(pattern: RegExp): string | undefined {
    const start = this.at;
    return this.skip(pattern) ? this.text.slice(start, this.at) : undefined;
  }
}
