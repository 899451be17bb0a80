import { delimiter, resolve } from 'node:path';
import { findProgram } from '../system/host.js';

const LAUNCHER_FOLDER = /(\.local[\\/]share[\\/]berth[\\/]bin|\/integrations\/stand-ins\/[^/]+)$/;

/** Whether a folder on PATH has setup's launchers, or a session's stand-in. */
export function holdsLaunchers(directory: string): boolean {
  // A launch asks this of every folder many times, and most are ruled out without being resolved.
  return /berth|stand-ins/.test(directory) && LAUNCHER_FOLDER.test(resolve(directory));
}

/** Finds the program itself on a PATH that may lead to its launcher or its stand-in first. */
export function findPastLaunchers(program: string, path: string = ''): string | undefined {
  const others = path.split(delimiter).filter((entry) => !holdsLaunchers(entry));
  return findProgram(program, others.join(delimiter));
}
