import { delimiter, join, resolve } from 'node:path';
import { findProgram } from '../system/host.js';

/** Whether a folder on PATH has setup's launchers, or a session's stand-in. */
export function holdsLaunchers(directory: string): boolean {
  const path = resolve(directory);
  return path.endsWith(join('.local', 'share', 'berth', 'bin')) || /\/integrations\/stand-ins\/[^/]+$/.test(path);
}

/** Finds the program itself on a PATH that may lead to its launcher or its stand-in first. */
export function findPastLaunchers(program: string, path: string = ''): string | undefined {
  const others = path.split(delimiter).filter((entry) => !holdsLaunchers(entry));
  return findProgram(program, others.join(delimiter));
}
