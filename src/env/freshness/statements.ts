import { splitLine } from './words.js';

export interface Statement {
  kind: 'assign' | 'loop' | 'source' | 'test' | 'read';
  /** The variable, or the command as it was written. */
  subject: string;
  words: string[];
}

const MAX_LINE = 2000;
const OPERATOR = /^(?:[;&|<>()`]|\$\()$/;
const BEFORE_COMMAND = /^(?:[;&|(){!`]|then|do|else|if|and|or|not|begin|builtin|command|eval|zsh-defer)$/;
const SOURCE = /^\\?(?:\.|source|source-env)$/;
const ASSIGNMENT = /^(?:\$env[:.]|\$)?([A-Za-z_]\w*)=(.*)$/s;
const QUOTED_READ = /"\$\((?:<\s*|cat )("[^"]*"|[^\s)]+)\)/g;

/** The words up to the end of the command. Those in brackets count as one list, as in csh's `foreach` and arrays. */
function wordsFrom(tokens: string[], start: number): string[] {
  const listed = tokens[start] === '(';
  const rest = tokens.slice(listed ? start + 1 : start);
  const end = listed ? rest.indexOf(')') : rest.findIndex((token) => OPERATOR.test(token));
  const words = end < 0 ? rest : rest.slice(0, end);
  // `ls PATTERN` stands for the pattern, and any other command for something unknown.
  if (words[0] === '`' && /(^|\/)ls$/.test(words[1] ?? '')) return words.slice(2).filter((word) => word !== '`');
  return words.includes('`') || rest[end] === '`' ? ['`'] : words;
}

function assignmentAt(tokens: string[], at: number): Statement | undefined {
  const [token = '', next = ''] = tokens.slice(at, at + 2);
  const assign = (subject: string, from: number): Statement => ({
    kind: token.startsWith('for') && !token.includes('=') ? 'loop' : 'assign',
    subject,
    words: wordsFrom(tokens, from).filter((word) => word !== '='),
  });
  const [, name, value] = ASSIGNMENT.exec(token) ?? [];
  if (name)
    return value || !/^[(`]$/.test(next)
      ? { kind: 'assign', subject: name, words: [value ?? ''] }
      : assign(name, at + 1);
  if (next === '=' && /^\$env[:.]\w+$/.test(token)) return assign(token.slice(5), at + 2);
  if (!/^(?:for|foreach|set|setenv)$/.test(token)) return undefined;
  let subject = at + 1;
  while (tokens[subject]?.startsWith('-')) subject++;
  if (!/^[A-Za-z_]\w*$/.test(tokens[subject] ?? '')) return undefined;
  return assign(tokens[subject] ?? '', subject + (/^(?:in|=)$/.test(tokens[subject + 1] ?? '') ? 2 : 1));
}

function fileUseAt(tokens: string[], at: number): Statement | undefined {
  const [token = '', operand] = tokens.slice(at, at + 2);
  const previous = tokens[at - 1];
  if (operand === undefined) return undefined;
  if (SOURCE.test(token) && (previous === undefined || BEFORE_COMMAND.test(previous))) {
    const subject = previous === 'command' ? `command ${token}` : token;
    if (operand === '(' || operand === '`') return { kind: 'source', subject, words: ['`'] };
    return OPERATOR.test(operand) ? undefined : { kind: 'source', subject, words: [operand] };
  }
  if (OPERATOR.test(operand)) return undefined;
  if (/^-[efrsd]$/.test(token)) return { kind: 'test', subject: token, words: [operand] };
  const reads = token === 'cat' || (token === '<' && previous !== '<');
  return reads ? { kind: 'read', subject: token, words: [operand] } : undefined;
}

/** What one line of any supported shell assigns, and which files it uses. */
export function parseLine(line: string): Statement[] {
  if (line.length > MAX_LINE) return [];
  const tokens = splitLine(line);
  const reads = [...tokens.join(' ').matchAll(QUOTED_READ)].map(
    ([, word = '']): Statement => ({ kind: 'read', subject: 'cat', words: [word] }),
  );
  const statements: Statement[] = [];
  // The words of a list start no assignment of their own, or each would go through the rest of the line again.
  let listEnd = 0;
  for (const at of tokens.keys()) {
    const assignment = at < listEnd ? undefined : assignmentAt(tokens, at);
    if (assignment) listEnd = at + assignment.words.length;
    const statement = assignment ?? fileUseAt(tokens, at);
    if (statement) statements.push(statement);
  }
  return [...statements, ...reads];
}
