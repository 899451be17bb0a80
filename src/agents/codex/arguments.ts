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
export type Venue = 'terminal' | 'own-process' | 'elsewhere';

export function venueOf(argv: readonly string[]): Venue {
  const words = argv.slice(1, argv.includes('--') ? argv.indexOf('--') : undefined);
  if (words.some((word) => /^(--remote(=|$)|--cloud$|--help$|-h$|--version$|-V$)/.test(word))) return 'elsewhere';
  const [command = '', next] = words.filter(
    (word, at) => !word.startsWith('-') && !TAKES_VALUE.test(words[at - 1] ?? ''),
  );
  if ([...DAEMON_COMMANDS, ...PLAIN_COMMANDS].includes(command)) return 'elsewhere';
  if (command === 'app-server' && next === 'daemon') return 'elsewhere';
  return OWN_PROCESS_COMMANDS.includes(command) || words.includes('--no-daemon') ? 'own-process' : 'terminal';
}
