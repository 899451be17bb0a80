import { mayBeSecret, SECRET_WORD } from '../../text/secrets.js';
import { type CommandLine, cutShort, scriptOf, type Unwrap } from './command-line.js';

/** The patterns see only this much of a command, which bounds their work whatever its length. */
const EXAMINED = 2000;
const MASK = '***';
const WORD = String.raw`(?:\$?'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s;&|'"\\])+`;
const SAME_COMMAND = String.raw`[^;&|\n]{0,200}?`;
// Values that say where and who one is, or what npm is running, and that a command would be unreadable without.
const PUBLIC_NAME =
  /^(_|HOME|(OLD)?PWD|PATH|SHELL|USER|LOGNAME|LANG|TERM|TMPDIR|EDITOR|BERTH_\w+|\w+_(DIR|ROOT|HOME)|NODE|INIT_CWD|npm_(command|lifecycle_\w+|package_(name|json)|(node_)?execpath|config_((local|global)_)?prefix))$/;

function wordAfter(prefix: string, flags: string = 'g'): RegExp {
  return new RegExp(`(${prefix})${WORD}`, flags);
}

/** Each pattern's first group is kept, and the rest of its match is masked. */
const PATTERNS: readonly RegExp[] = [
  wordAfter(String.raw`(?<![\w-])[A-Za-z_]\w*=`),
  wordAfter(String.raw`\s--?[\w-]{0,40}${SECRET_WORD}[\w-]{0,40}(?<!-stdin)[= ]`, 'gi'),
  wordAfter(String.raw`\b(?:mysql|mariadb)[\w-]{0,10}(?= )${SAME_COMMAND} -p`),
  wordAfter(String.raw`\b(?:sshpass|mongo(?:sh)?|login)(?= )${SAME_COMMAND} -p ?`),
  wordAfter(String.raw`\b(?:redis|valkey)-cli(?= )${SAME_COMMAND} -a `),
  wordAfter(String.raw`\bset [\w./:@-]{0,80}${SECRET_WORD}\w{0,20} `, 'gi'),
  /(\b(?:password|identified by) \\?['"]{1,5})[^'"]+/gi,
  /(\b(?:echo|printf) )[^|;&\n]{1,500}(?= \|[^|;&\n]{0,200}(?:-stdin|--with-token|sudo -S|passwd|secret))/g,
  new RegExp(String.raw`(${SECRET_WORD}["']?:\s*["']?)[^"'\n]+`, 'gi'),
  /\b(bearer\s+)[^\s"']+/gi,
  /(:\/\/[^\s/:@]{0,100}:(?!\d{1,5}(?:[\s/"']|$))|\s(?:-u ?|--user[= ])["']?[^\s:]{1,100}:)[^\s@"']+/g,
  /(:\/\/hooks\.[^\s/]{1,100}\/|\/webhook\w{0,3}\/|\/bot(?=\d+:))[^\s"']+/gi,
  /\b()(?:(?:sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z]|npm|hf)[-_][\w-]{8,}|(?:AKIA|AIza|eyJ)[\w.-]{12,})/g,
  /(?<![\w/.+-])()(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{32,}/g,
];

const EXPORT = /\s*export\s+/y;
const EXPORTED = new RegExp(String.raw`\w+=${WORD}[ \t]*`, 'y');
const SEPARATOR = /(?:;|&&|\n)\s*/y;

/**
 * Drops the `export` statements that come before the command. Each pattern is tried once at one place, because a single
 * pattern for the whole list takes exponential time when the list has no separator at its end.
 */
function skipLeadingExports(text: string): string {
  let position = 0;
  const consume = (pattern: RegExp): boolean => {
    pattern.lastIndex = position;
    if (!pattern.test(text)) return false;
    position = pattern.lastIndex;
    return true;
  };
  let commandStart = 0;
  while (consume(EXPORT)) {
    while (consume(EXPORTED));
    if (!consume(SEPARATOR)) break;
    commandStart = position;
  }
  return text.slice(commandStart);
}

function withMasks(text: string, hidden: Uint8Array): string {
  return Array.from(hidden, (isHidden, at) => (isHidden ? (hidden[at - 1] ? '' : MASK) : text[at])).join('');
}

/**
 * Every pattern sees the unmasked text, and matches may overlap. Otherwise a mask could hide the word that announces the
 * next secret, as in `--private --token X`.
 */
function maskShapes(text: string): string {
  const hidden = new Uint8Array(text.length);
  for (const pattern of PATTERNS) {
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const start = match.index + (match[1]?.length ?? 0);
      hidden.fill(1, start, pattern.lastIndex);
      if (start > match.index) pattern.lastIndex = Math.max(match.index + 1, start - 1);
    }
  }
  return withMasks(text, hidden);
}

/** The start of the command, without the values of its environment. A value that crosses the cut is masked too. */
function maskValues(command: string, { env, cwd }: CommandLine): string {
  const hidden = new Uint8Array(Math.min(command.length, EXAMINED));
  for (const [name, value = ''] of Object.entries(env)) {
    const isPublic = PUBLIC_NAME.test(name) || cwd?.startsWith(value);
    if (isPublic || value.length < (mayBeSecret(name) ? 4 : 8)) continue;
    const searched = command.slice(0, EXAMINED + value.length);
    for (let at = searched.indexOf(value); at >= 0; at = searched.indexOf(value, at + value.length)) {
      hidden.fill(1, at, at + value.length);
    }
  }
  return withMasks(command, hidden);
}

/**
 * A command for `ps` and `top`, with assignments, likely secrets and its environment's values masked. No list of
 * shapes finds every secret, so this text must stay in memory.
 */
export function shownCommand(line: CommandLine, unwrap?: Unwrap): string {
  const command = (scriptOf(line.argv, unwrap) ?? line.argv).join(' ');
  return cutShort(maskShapes(skipLeadingExports(maskValues(command, line))));
}
