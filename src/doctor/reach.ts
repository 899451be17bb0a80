import { spawnSync } from 'node:child_process';
import type { Finding } from '../agents/finding.js';
import { packagedHelper } from '../system/call-helper.js';
import { helperWrapsCalls } from '../system/host.js';
import { settingsHere } from './state.js';

const TRIAL_MS = 10_000;
const BY_NAME = "pkill, killall and fuser -k in a call reach only its own tree's processes";

/** Says what keeps a call from signalling other processes, in this workspace. */
export function checkReach(): Finding[] {
  const check = 'reach';
  const helper = packagedHelper();
  // Without the helper no call is wrapped, which another check reports.
  if (!helperWrapsCalls || !helper) return [];
  const level = settingsHere().reach.kill_by_name;
  if (level === 'any')
    return [{ check, level: 'ok', message: 'a kill by name reaches any process, as the config asks' }];
  if (level === 'own') return [{ check, level: 'ok', message: BY_NAME }];
  if (spawnSync(helper, ['can-scope-signals'], { stdio: 'ignore', timeout: TRIAL_MS }).status === 0) {
    return [
      { check, level: 'ok', message: 'strict: Landlock keeps a call from signalling others, and sudo fails in it' },
    ];
  }
  const message = `strict is not on, because this system has no Landlock signal scope. ${BY_NAME}, but \`kill PID\` reaches any`;
  const remedy = 'Use Linux 6.12 or later with Landlock, or set reach.kill_by_name to "own".';
  return [{ check, level: 'note', message, remedy }];
}
