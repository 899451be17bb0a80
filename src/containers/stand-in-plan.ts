// What a stand-in for docker, docker-compose or podman does with one command. Nothing here touches the machine.
import { type ClientCommand, parseClientCommand } from '../engine/container-command.js';
import { CLIENT_LABEL, COMMAND_LABEL, SESSION_LABEL } from './container.js';
import { NOTED_VARIABLES, type Note } from './note.js';

const HAS_PASSWORD = /:\/\/[^/:]*:[^/]*@/;

export interface StandInCall {
  /** `docker`, `docker-compose` or `podman`. */
  tool: string;
  args: readonly string[];
  /** Each installed tool, by its name: the path of its stand-in, and that of the real program. */
  programs: Readonly<Record<string, { standIn: string; real: string }>>;
  /** Nothing if the caller is part of no session. This takes a look at the machine, which most commands don't need. */
  findSession(): string | undefined;
  /** The stand-in's pid, which the real program takes over. */
  pid: number;
  at: number;
  directory: string;
  env: Readonly<Record<string, string | undefined>>;
}

export interface StandInPlan {
  /** The arguments for the real program. */
  args: string[];
  /** To be taken in before the real program starts. */
  note?: Note;
}

/** `-v $(command -v docker):/docker` means the real program, wherever in an argument the path stands. */
function withRealPaths(word: string, programs: StandInCall['programs']): string {
  return Object.values(programs).reduce((text, { standIn, real }) => text.replaceAll(standIn, () => real), word);
}

/** Compose gets no labels, because one would change a service's hash and make Compose recreate its containers. */
function noteKind({ isCompose, subcommand }: ClientCommand): Note['command'] | undefined {
  if (!isCompose) return subcommand === 'run' || subcommand === 'create' ? 'label' : undefined;
  if (['up', 'create', 'run', 'scale', 'watch'].includes(subcommand)) return 'compose';
  return ['start', 'restart', 'unpause', 'exec', 'attach'].includes(subcommand) ? 'compose-use' : undefined;
}

export function planStandIn(call: StandInCall): StandInPlan {
  const { tool, programs, pid, at, directory } = call;
  const args = call.args.map((word) => withRealPaths(word, programs));
  const parsed = parseClientCommand(tool, args);
  const command = parsed && noteKind(parsed);
  const session = command && call.findSession();
  if (!parsed || !command || !session) return { args };
  const { flags, composeFlags, subcommand, restAt } = parsed;
  if (command === 'label') {
    const labels = { [SESSION_LABEL]: session, [COMMAND_LABEL]: subcommand, [CLIENT_LABEL]: pid };
    args.splice(restAt, 0, ...Object.entries(labels).map(([name, value]) => `--label=${name}=${value}`));
  }
  const env = Object.fromEntries(NOTED_VARIABLES.flatMap((name) => (call.env[name] ? [[name, call.env[name]]] : [])));
  // These values go into a record, and a password must not reach the disk.
  const values = [...Object.values(env), ...[...flags, ...composeFlags].map(({ value = '' }) => value)];
  if (values.some((value) => HAS_PASSWORD.test(value))) return { args };
  // Compose alone can't list an engine's containers, so the supervisor asks docker.
  const program = programs[tool === 'docker-compose' ? 'docker' : tool]?.real ?? '';
  return { args, note: { session, pid, at, command, program, directory, flags, composeFlags, env } };
}
