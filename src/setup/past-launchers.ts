import { delimiter, join, resolve } from 'node:path';
import { findProgram } from '../platform/programs.js';

/** Finds the agent itself on a PATH that may lead to its launcher first. */
export function findPastLaunchers(program: string, path: string = ''): string | undefined {
  const launchers = join('.local', 'share', 'berth', 'bin');
  const others = path.split(delimiter).filter((entry) => !resolve(entry).endsWith(launchers));
  return findProgram(program, others.join(delimiter));
}

/** The launcher would start `berth run` a second time, and so a second session. */
export function skipLauncher([program = '', ...args]: string[], path: string = ''): string[] {
  const viaLauncher = path.includes('berth') && !/[\\/]/.test(program);
  const real = viaLauncher ? findPastLaunchers(program, path) : undefined;
  return [real && real !== findProgram(program, path) ? real : program, ...args];
}
