import type { Processes } from '../../../system/interface/processes.js';
import { processes } from '../../../system/processes.js';

/** Takes the agent's own command out of a script that an agent built around it. Nothing if the script is not one. */
export type Unwrap = (script: string) => string | undefined;

/** A command as it was given, secrets included. It is never stored. */
export interface CommandLine {
  argv: readonly string[];
  env: Readonly<Record<string, string | undefined>>;
  /** Where its relative paths start. PWD stands in when this is not known. */
  cwd?: string;
  /** Whether it was read from a live process, whose first word is then known to name a program. */
  isRunning?: boolean;
}

export const ELLIPSIS = '…';
const LONGEST = 200;

export function readCommandLine(pid: number, source: Processes = processes): CommandLine {
  return { argv: source.argv(pid), env: source.environment(pid), cwd: source.workingDirectory(pid), isRunning: true };
}

/** The same for use at once. The variables are read only on demand, since most commands are worded without them. */
export function peekAtCommandLine(pid: number): CommandLine {
  let env: CommandLine['env'] | undefined;
  return {
    argv: processes.argv(pid),
    cwd: processes.workingDirectory(pid),
    isRunning: true,
    get env(): CommandLine['env'] {
      env ??= processes.environment(pid);
      return env;
    },
  };
}

/** The script that a shell was given, followed by the script's arguments. Nothing if the command runs no script. */
export function scriptOf(argv: readonly string[], unwrap?: Unwrap): readonly string[] | undefined {
  const inner = unwrap && argv.map((word) => unwrap(word)).findLast((command) => command !== undefined);
  if (inner !== undefined) return [inner];
  const flag = argv.findIndex((word) => /^-l?c$/.test(word));
  // Switches such as --norc may stand between the shell and its flag.
  const shell = argv.slice(0, Math.max(0, flag)).findLast((word) => !/^--[a-z]+$/.test(word));
  return /((?<!s)sh|shell)(\.exe)?$/.test(shell ?? '') ? argv.slice(flag + 1) : undefined;
}

export function cutShort(text: string): string {
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}${ELLIPSIS}` : text;
}
