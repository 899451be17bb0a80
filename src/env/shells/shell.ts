import { join } from 'node:path';
import type { Variables } from '../request.js';

/** The record that closes a list of variables. Its value tells whether the list is the shell's final word. */
export const END = 'BERTH_PROBE_END';
/** As the value of END: the start-up files are done, and what they left for the first prompt has not all run. */
export const BEFORE_PROMPT = 'before-prompt';
/** A record that names a variable too large for the shell to hand to `env`. */
export const OVERSIZED = 'BERTH_PROBE_OVERSIZED';
/** A line of the trace that names a file whose commands ran. */
export const RAN = '@berth-ran';
/** The trace's last line, written only if the start-up files left the tracing in place. */
export const TRACED = '@berth-traced';

export interface Script {
  /** The named pipe for NUL-terminated `NAME=value` records. A path survives whatever an rc does to descriptors. */
  answer: string;
  /** The named pipe for lines that tell which files the shell used. */
  trace: string;
  /** Set on a second run, after the shell went away unasked: report the variables before any `exec` or `exit`. */
  rescue: boolean;
  env: Variables;
}

export interface Invocation {
  args: string[];
  argv0?: string;
  env?: Variables;
}

/** Adding a shell is adding one of these, and a row in test/env/shells.ts. */
export interface Shell {
  /** File names of the program. */
  names: RegExp;
  /** Paths and glob patterns of the files that the shell reads unasked, whether or not they exist. */
  startupFiles(env: Variables): string[];
  /** The file to name in advice. */
  rcFile: string;
  invoke(script: Script): Invocation;
  /** For a shell whose `exec` cannot be intercepted: on a rescue, whichever shell takes over is asked through stdin. */
  rescueByInput?: boolean;
  /** What the shell, or its invocation here, exports about itself. */
  own?: RegExp;
  /** Ways to write a source command that this shell's trace cannot see. */
  untraced?: RegExp;
}

export function inHome(env: Variables, ...names: string[]): string[] {
  return names.map((name) => join(env.HOME ?? '/', name));
}

export function configHome(env: Variables): string {
  return env.XDG_CONFIG_HOME || join(env.HOME ?? '/', '.config');
}

export function dataHome(env: Variables): string {
  return env.XDG_DATA_HOME || join(env.HOME ?? '/', '.local/share');
}

/** An assignment in front of the command runs `__berth_report` and leaves `a && exec b` meaning what it did. */
export const RESCUE_ALIASES = ['exec', 'exit', 'logout']
  .map((word) => `alias ${word}='BERTH_RESCUE=$(__berth_report early) ${word}'`)
  .join('\n');

/** What macOS's path_helper reads on behalf of every login shell. */
export const SYSTEM_PATH_FILES = ['/etc/paths', '/etc/paths.d/*'];
