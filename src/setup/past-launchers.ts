import { delimiter, join, resolve } from 'node:path';
import { findProgram } from '../platform/programs.js';

function holdsLaunchers(directory: string): boolean {
  return resolve(directory).endsWith(join('.local', 'share', 'berth', 'bin'));
}

/** Finds the agent itself on a PATH that may lead to its launcher first. */
export function findPastLaunchers(program: string, path: string = ''): string | undefined {
  const others = path.split(delimiter).filter((entry) => !holdsLaunchers(entry));
  return findProgram(program, others.join(delimiter));
}

/** The launcher would start `berth run` a second time, and so a second session. */
export function skipLauncher([program = '', ...args]: string[], path: string = ''): string[] {
  const viaLauncher = path.includes('berth') && !/[\\/]/.test(program);
  const real = viaLauncher ? findPastLaunchers(program, path) : undefined;
  return [real && real !== findProgram(program, path) ? real : program, ...args];
}

/**
 * The program that `berth run` starts may be another tool's shim, which then runs Berth's launcher. This variable lets
 * the launcher see that, and go on to the agent. integrations/setup/launcher.sh describes it.
 */
export function markStarted(program: string, env: Record<string, string>): Record<string, string> {
  const { PATH = '', BERTH_STARTED = '' } = env;
  const launcherMark = `${process.ppid}:`;
  if (BERTH_STARTED.startsWith(launcherMark)) {
    return { ...env, BERTH_STARTED: `${process.pid}:${BERTH_STARTED.slice(launcherMark.length)}` };
  }
  if (!PATH.split(delimiter).some(holdsLaunchers)) return env;
  const path = program.includes('/') ? resolve(program) : findProgram(program, PATH);
  return path ? { ...env, BERTH_STARTED: `${process.pid}:${path}` } : env;
}
