// The one reader of docker's, Compose's and podman's command line.

export interface Flag {
  name: string;
  value?: string;
}

export interface ClientCommand {
  /** The flags before the subcommand, and those between `compose` and its own subcommand. */
  flags: Flag[];
  composeFlags: Flag[];
  isCompose: boolean;
  /** `run` for both `docker run` and `docker container run`. */
  subcommand: string;
  /** The index of the first argument after the subcommand. */
  restAt: number;
}

/** `engine` chooses the engine, `path` names a file of it, and `setting` configures it. `other` does none of that. */
export type FlagRole = 'engine' | 'path' | 'setting' | 'other';

const words = (text: string): string[] => text.split(/\s+/);
const withRole = (role: FlagRole, text: string): [string, FlagRole][] => words(text).map((name) => [name, role]);

const SWITCHES = new Map([
  ...withRole('setting', '--tls --tlsverify -r --remote --transient-store'),
  ...withRole('other', '-D --debug --syslog --compatibility --dry-run --all-resources --verbose --no-ansi'),
]);
const FLAGS_WITH_VALUE = new Map([
  ...withRole('engine', '-H --host -c --context --connection --url'),
  ...withRole('path', '--config --tlscacert --tlscert --tlskey --identity --root --runroot --tmpdir --imagestore'),
  ...withRole('path', '--volumepath'),
  ...withRole('setting', '--ssh --storage-driver --storage-opt --cgroup-manager --events-backend --runtime --module'),
  ...withRole('other', '-l --log-level -f --file -p --project-name --project-directory --profile --env-file --ansi'),
  ...withRole('other', '--progress --parallel'),
]);

/** Nothing for a flag that Berth does not know. */
export function roleOf({ name }: Flag): FlagRole | undefined {
  return SWITCHES.get(name) ?? FLAGS_WITH_VALUE.get(name);
}

/**
 * Reads the flags that begin at index `from`. Gives nothing if one is unknown and has no value joined to it, since it
 * may or may not take the next word.
 */
export function readFlags(args: readonly string[], from: number = 0): { flags: Flag[]; next: number } | undefined {
  const flags: Flag[] = [];
  let next = from;
  for (let word = args[next]; word?.startsWith('-'); word = args[next]) {
    next++;
    const [, name, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[Hclfp])=?(.+)$/s.exec(word) ?? [];
    if (name) flags.push({ name, value });
    else if (SWITCHES.has(word)) flags.push({ name: word });
    else if (FLAGS_WITH_VALUE.has(word)) flags.push({ name: word, value: args[next++] });
    else return undefined;
  }
  return { flags, next };
}

/** `tool` is the program's name, and `args` what follows it. Nothing if no subcommand can be found for certain. */
export function parseClientCommand(tool: string, args: readonly string[]): ClientCommand | undefined {
  const command = { flags: [] as Flag[], composeFlags: [] as Flag[], isCompose: false };
  // docker starts its Compose plugin as `docker-compose [FLAG...] compose ...`, so that word is passed over there too.
  command.isCompose = tool.endsWith('-compose');
  for (let read = readFlags(args); read; read = readFlags(args, read.next + 1)) {
    (command.isCompose ? command.composeFlags : command.flags).push(...read.flags);
    const word = args[read.next];
    if (word === 'compose') command.isCompose = true;
    else if (word !== 'container') return word ? { ...command, subcommand: word, restAt: read.next + 1 } : undefined;
  }
  return undefined;
}

/** Whether the options of a `run` ask for `--detach`. A word that only looks like it counts too. */
export function asksToDetach(options: readonly string[]): boolean {
  return options.some((word) => /^(-[a-zA-Z]*d|--detach(=|$))/.test(word));
}
