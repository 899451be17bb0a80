import { processes } from '../platform/processes.js';

/** Takes the agent's own command out of a script that an agent built around it. Nothing if the script is not one. */
export type Unwrap = (script: string) => string | undefined;

/** A process's command line and environment, read while it lives. Never stored. */
export interface Sighting {
  argv: string[];
  env: Record<string, string>;
}

const LONGEST = 200;
const MASK = '***';
const WORD = String.raw`(?:\$?'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s;&|'"\\])+`;
const SECRET_NAME = /key|token|secret|passw|credential|auth|cookie|private/i;
// Values that say where and who one is, and that a command would be unreadable without.
const PUBLIC_NAME =
  /^(_|HOME|(OLD)?PWD|PATH|SHELL|USER|LOGNAME|LANG|TERM|TMPDIR|EDITOR|BERTH_\w+|\w+_(DIR|ROOT|HOME))$/;

const PATTERNS: readonly [RegExp, string][] = [
  [new RegExp(String.raw`(?<![\w-])([A-Za-z_]\w*=)${WORD}`, 'g'), `$1${MASK}`],
  [
    new RegExp(String.raw`(\s--?[\w-]*(?:key|token|secret|pass|pwd|credential|auth)[\w-]*[= ])${WORD}`, 'gi'),
    `$1${MASK}`,
  ],
  [/((?:authorization|cookie|[\w-]*(?:key|token|secret|password))["']?:\s*["']?)[^"'\n]+/gi, `$1${MASK}`],
  [/\b(bearer\s+)[^\s"']+/gi, `$1${MASK}`],
  [/(:\/\/[^\s/:@]*:|\s(?:-u|--user)[= ]["']?[^\s:]+:)[^\s@"']+/g, `$1${MASK}`],
  [/\b(?:sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z]|npm|hf)[-_][\w-]{8,}|\b(?:AKIA|AIza|eyJ)[\w.-]{12,}/g, MASK],
  [/(?<![\w/.-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{32,}/g, MASK],
];

/**
 * Drops the `export` statements that come before the command. Each pattern is tried once at one place, because a single
 * pattern for the whole list takes exponential time when the list has no separator at its end.
 */
function skipLeadingExports(text: string): string {
  let position = 0;
  const consume = (pattern: string): boolean => {
    const sticky = new RegExp(pattern, 'y');
    sticky.lastIndex = position;
    if (!sticky.test(text)) return false;
    position = sticky.lastIndex;
    return true;
  };
  let commandStart = 0;
  while (consume(String.raw`\s*export\s+`)) {
    while (consume(String.raw`\w+=${WORD}[ \t]*`));
    if (!consume(String.raw`(?:;|&&|\n)\s*`)) break;
    commandStart = position;
  }
  return text.slice(commandStart);
}

export function sight(pid: number): Sighting {
  return { argv: processes.argv(pid), env: processes.environment(pid) };
}

/** Cuts a command short, and masks assignments, likely secrets and any value that came from `env`. */
export function maskCommand(command: string, env: Record<string, string | undefined> = {}): string {
  const values = Object.entries(env)
    .filter(([name, value = '']) => !PUBLIC_NAME.test(name) && value.length >= (SECRET_NAME.test(name) ? 4 : 8))
    .map(([, value = '']) => value)
    .sort((a, b) => b.length - a.length);
  // Cut after the values are gone, or half of one would stay; and before the patterns, to bound their work.
  let text = values.reduce((masked, value) => masked.replaceAll(value, MASK), command).slice(0, 10 * LONGEST);
  text = skipLeadingExports(text);
  for (const [pattern, replacement] of PATTERNS) text = text.replace(pattern, replacement);
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
}

/** The only form in which a command line is recorded or listed. */
export function describe({ argv, env }: Sighting, unwrap: Unwrap): string {
  const inner = argv.map(unwrap).findLast((command) => command !== undefined);
  const flag = argv.findIndex((word) => /^-l?c$/.test(word));
  const isShell = flag > 0 && /(sh|shell)$/.test(argv[flag - 1] ?? '');
  return maskCommand(inner ?? (isShell ? argv.slice(flag + 1) : argv).join(' '), env);
}
