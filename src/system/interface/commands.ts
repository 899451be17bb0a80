import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Fields } from '../helper-fields.js';
import type { Identity } from '../types.js';

type Variables = Record<string, string>;

export type Ending = number | NodeJS.Signals;

export interface ForegroundCommand {
  argv: string[];
  env: Variables;
  /** The descriptors from 3 up that it inherits, where the system has such. */
  descriptors: readonly number[];
  /** The session to put it in, where the system does that as a process is made. */
  session: string | undefined;
  onStart(process: Identity): void;
}

export type DetachedOptions = Pick<SpawnOptions, 'stdio'> & { env: Partial<Variables>; cwd?: string };

export interface GateOptions {
  cwd: string;
  env: Variables;
  /** A descriptor for both output streams. */
  output: number | 'ignore';
}

/** Starting the user's commands, and what this process itself passes on to them. */
export interface Commands {
  /** Runs a command on this process's own streams and terminal. It rejects if the command can't be started. */
  runInForeground(command: ForegroundCommand): Promise<Ending>;
  /** Gives this process's place to a program. It returns, or throws, only if the program was not started. */
  become(path: string, argv: readonly string[], descriptors: readonly number[]): void;
  /** Starts a command so that it outlives this process and any session around it. It may throw at once. */
  spawnDetached(argv: readonly string[], options: DetachedOptions): ChildProcess;
  /** Starts a daemon's process, which runs the command after a line of input, if it has an input. */
  spawnGated(argv: readonly string[], options: GateOptions): ChildProcess;
  /** What a command that the user could type prints. Empty if it can't be run. */
  outputOf(argv: readonly string[], env: Variables, timeoutMs: number): string;
  /** A command as the helper takes it. It may throw if the command is not found, or can't take these arguments. */
  wordsForHelper(argv: readonly string[], env: Variables, cwd?: string): readonly string[];
  /** What the helper needs besides, in order to launch this session's agent. */
  launchFields(session: string): Fields;
  /** A daemon that kept its starter's pipe or lock open would hold up whoever waits for it. */
  closeInheritedDescriptors(): void;
  /** Agents run `pkill node` to clear their own servers, and that must not reach Berth's processes, or through them the agent. */
  retitle(title: string): void;
}
