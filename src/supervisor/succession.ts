// Launchers and hooks start no Node, so after an upgrade no code of the new release may run for days. The supervisor
// therefore looks at its own package, and invites a newer one to replace it.
import { spawn } from 'node:child_process';
import { logFault } from '../base/log/faults.js';
import { helperOptions } from '../base/protocol/helper-process.js';
import { readText } from '../system/files.js';
import { type Paths, packagePath } from '../system/paths.js';
import { isOlder, VERSION } from '../version.js';

/** A package that is half installed, or broken, gets another try after this long. */
const RETRY_MS = 60_000;
let invitedAt = Number.NEGATIVE_INFINITY;

/** Any command of a newer release replaces this supervisor, and `berth ps` is one that every release has. */
export function inviteNewerRelease(paths: Paths): void {
  const installed = /"version":\s*"([^"]+)"/.exec(readText(packagePath('package.json')) ?? '')?.[1];
  if (!installed || !isOlder(VERSION, installed) || performance.now() - invitedAt < RETRY_MS) return;
  invitedAt = performance.now();
  spawn(process.execPath, [packagePath('dist', 'berth.cjs'), 'ps'], { ...helperOptions(paths), stdio: 'ignore' })
    .on('error', (error) => logFault('starting a newer release', error))
    .unref();
}
