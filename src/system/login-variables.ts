import { execFileSync } from 'node:child_process';
import { attempt } from './errors.js';
import { macos, windows } from './systems.js';

/** Reads the variables of a new terminal on a system that keeps them in a registry. Other systems have no such reader. */
export const readAccountVariables: (() => Record<string, string>) | undefined = windows?.registryEnvironment;

let temporaryDirectory: string | undefined;

/** The TMPDIR that the system gives every terminal. Only macOS gives one, and its cron jobs and ssh logins can lack it. */
export function terminalTemporaryDirectory(): string | undefined {
  if (!macos) return undefined;
  const ask = (): string =>
    execFileSync('/usr/bin/getconf', ['DARWIN_USER_TEMP_DIR'], { encoding: 'utf8', timeout: 1000 });
  temporaryDirectory ??= attempt(ask)?.trim() ?? '';
  return temporaryDirectory || undefined;
}
