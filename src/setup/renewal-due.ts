// Every command asks whether the setup is an earlier release's, so this file loads little and reads one receipt.
import { spawnSync } from 'node:child_process';
import { constants, existsSync } from 'node:fs';
import { mayAccess, readJson } from '../base/store/files.js';
import { listIfPresent } from '../system/files.js';
import { packagePath } from '../system/package.js';
import { isOlder } from '../version.js';
import { receiptsDirectory, type SetupContext, setupContext, sharedReceiptPath } from './description.js';

const RENEWAL_MS = 10_000;
/** These handle a setup themselves, or must change nothing. */
const WITHOUT_RENEWAL = /^(?:setup|uninstall|completion|__complete|help|-.*|)$/;

export function isRenewalDue(context: SetupContext): boolean {
  const [receipts, shared] = [receiptsDirectory(context), sharedReceiptPath(context)];
  const release = existsSync(shared) ? readJson<{ release?: string }>(shared)?.release : undefined;
  if (!isOlder(release) || !listIfPresent(receipts).some((name) => name.endsWith('.json'))) return false;
  // A command in a sandbox could neither change the setup nor record that it had tried.
  return mayAccess(receipts, constants.W_OK);
}

/** Runs before `berth COMMAND`, which goes ahead whatever comes of it. */
export function renewSetupIfDue(command: string = ''): void {
  // Setup goes by the user's shell and PATH, and a program that the supervisor starts has none of the user's variables.
  if (!process.env.HOME && !process.env.LOCALAPPDATA) return;
  if (WITHOUT_RENEWAL.test(command) || !isRenewalDue(setupContext())) return;
  spawnSync(process.execPath, [packagePath('dist', 'berth.cjs'), 'setup', '--renew'], {
    env: { ...process.env, NODE_OPTIONS: undefined },
    // Agents do not show what a hook writes there.
    stdio: ['ignore', 'ignore', command === 'hook' ? 'ignore' : 'inherit'],
    timeout: RENEWAL_MS,
    windowsHide: true,
  });
}
