import { delimiter, join, resolve } from 'node:path';
import { findProgram } from '../system/programs.js';

/** Whether a folder on PATH has setup's launchers, or a session's stand-in. */
export function holdsLaunchers(directory: string): boolean {
  const path = resolve(directory);
  return path.endsWith(join('.local', 'share', 'berth', 'bin')) || /\/integrations\/stand-ins\/[^/]+$/.test(path);
}

/** Finds the agent itself on a PATH that may lead to its launcher first. */
export function findPastLaunchers(program: string, path: string = ''): string | undefined {
  const others = path.split(delimiter).filter((entry) => !holdsLaunchers(entry));
  return findProgram(program, others.join(delimiter));
}

/** The launcher would start a second session. */
export function skipLauncher([program = '', ...args]: string[], path: string = ''): string[] {
  const launchers = /[\\/]/.test(program) ? [] : path.split(delimiter).filter(holdsLaunchers);
  const launcher = findProgram(program, launchers.join(delimiter));
  const isFirst = launchers.length > 0 && !!launcher && launcher === findProgram(program, path);
  return [(isFirst && findPastLaunchers(program, path)) || program, ...args];
}

/**
 * The program that a launch starts may be another tool's shim, which then runs Berth's launcher. This variable lets the
 * launcher see that, and go on to the agent. native/launcher.c describes it.
 */
export function markStarted(launch: {
  argv: readonly string[];
  env: Record<string, string>;
  cwd: string;
  launcher: number;
}): Record<string, string> {
  const {
    argv: [program = ''],
    env,
    cwd,
    launcher,
  } = launch;
  const { PATH = '', BERTH_STARTED = '' } = env;
  if (BERTH_STARTED.startsWith(`${launcher}:`) || !PATH.split(delimiter).some(holdsLaunchers)) return env;
  const path = program.includes('/') ? resolve(cwd, program) : findProgram(program, PATH);
  return path ? { ...env, BERTH_STARTED: `${launcher}:${path}` } : env;
}
