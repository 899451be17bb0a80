const TAKES_VALUE =
  /^(-[acCimps]|--(config|enable|disable|env|image|model|local-provider|profile|sandbox|cd|add-dir|ask-for-approval))$/;
const DAEMON_COMMANDS = ['agents', 'queue', 'remote-control'];
const OWN_PROCESS_COMMANDS = ['exec', 'e', 'review', 'app-server', 'exec-server', 'mcp-server'];
const PLAIN_COMMANDS = [
  'login',
  'logout',
  'mcp',
  'plugin',
  'completion',
  'update',
  'doctor',
  'sandbox',
  'debug',
  'features',
  'help',
];

/**
 * Where the commands of this launch would run. `terminal`: in the shared daemon, unless Codex is told otherwise.
 * `elsewhere`: in a server that the user asked for, or nowhere.
 */
export type RunMode = 'terminal' | 'own-process' | 'elsewhere';

function wordsOf(argv: readonly string[]): string[] {
  return argv.slice(1, argv.includes('--') ? argv.indexOf('--') : undefined);
}

/** The words that are neither a flag nor its value: the subcommand, if there is one, comes first. */
export function commandOf(argv: readonly string[]): string[] {
  return wordsOf(argv).filter((word, at, words) => !word.startsWith('-') && !TAKES_VALUE.test(words[at - 1] ?? ''));
}

/** The folder that Codex is told to work in. */
export function directoryOf(argv: readonly string[]): string | undefined {
  const words = wordsOf(argv);
  const at = words.findLastIndex((word) => /^(-C|--cd(=|$))/.test(word));
  return at < 0 ? undefined : words[at]?.replace(/^(-C|--cd)=?/, '') || words[at + 1];
}

export function runModeOf(argv: readonly string[]): RunMode {
  const words = wordsOf(argv);
  if (words.some((word) => /^(--remote(=|$)|--cloud$|--help$|-h$|--version$|-V$)/.test(word))) return 'elsewhere';
  const [command = '', next] = commandOf(argv);
  if ([...DAEMON_COMMANDS, ...PLAIN_COMMANDS].includes(command)) return 'elsewhere';
  if (command === 'app-server' && next === 'daemon') return 'elsewhere';
  return OWN_PROCESS_COMMANDS.includes(command) || words.includes('--no-daemon') ? 'own-process' : 'terminal';
}
