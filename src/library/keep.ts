import { execFile } from 'node:child_process';
import type { KeptUnderName, StartedKept } from '../base/protocol/messages/kept.js';
import type { Kept } from '../base/protocol/messages/sessions.js';
import { BerthError } from '../system/errors.js';
import { packagePath } from '../system/paths.js';
import { type KeepOptions, keep as keepRunning } from '../view/client.js';

export interface KeepCommandOptions extends Pick<KeepOptions, 'name' | 'until'> {
  /** The command's directory, which decides its workspace. The default is the current one. */
  cwd?: string;
  /** All of its variables. The default is `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Resolve only once this TCP port accepts. */
  ready?: number;
  /** How long to wait for that. The default is a minute. */
  readyTimeoutMs?: number;
}

/** Whoever starts a kept command leaves its own session, so `berth keep` does that in the caller's place. */
function keepCommand(argv: readonly string[], options: KeepCommandOptions): Promise<StartedKept> {
  const { name, until, cwd, env, ready, readyTimeoutMs } = options;
  const flags = Object.entries({
    name,
    until: typeof until === 'number' ? `${until}ms` : until,
    ready,
    'ready-timeout': readyTimeoutMs === undefined ? undefined : `${readyTimeoutMs}ms`,
  }).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
  const words = [packagePath('dist', 'berth.cjs'), 'keep', '--json', ...flags, '--', ...argv];
  return new Promise((resolve, reject) => {
    execFile(process.execPath, words, { cwd, env, windowsHide: true }, (error, stdout, stderr) => {
      if (!error) return resolve(JSON.parse(stdout));
      const message =
        stderr.replace(/^berth: /gm, '').trim() || `can't run in ${cwd} (${error.code}). Check the directory.`;
      reject(new BerthError(error.code === 2 ? 'usage' : 'failed', message));
    }).stdin?.end();
  });
}

/** Starts a command that outlives the session, as `berth keep -- CMD` does. Its output goes to `berth logs`. */
export function keep(argv: readonly string[], options?: KeepCommandOptions): Promise<StartedKept>;
/** Lets a pid, a call, `:PORT` or a lingering name outlive its session. `session` is null if it had none. */
export function keep(target: number | string, options?: KeepOptions): Promise<Kept & Partial<KeptUnderName>>;
export function keep(
  target: number | string | readonly string[],
  options: KeepCommandOptions & KeepOptions = {},
): Promise<Kept & Partial<KeptUnderName>> {
  return typeof target === 'object' ? keepCommand(target, options) : keepRunning(target, options);
}
