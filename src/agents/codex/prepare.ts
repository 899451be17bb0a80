import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { integrationPath, type Shim } from '../../system/call-helper.js';
import type { Launch, Variables } from '../adapter.js';
import { readSettings } from '../settings-files.js';
import { runModeOf } from './arguments.js';
import { findBubblewrap } from './bubblewrap.js';

/**
 * Codex finds this ahead of bubblewrap. It is the one place where a sandboxed call is still outside its sandbox, and so
 * can be capped. Codex also runs bubblewrap to see what it supports, and then without the mark.
 */
export const BUBBLEWRAP: Shim = {
  path: 'integrations/codex/bin/bwrap',
  fields: {
    role: 'shell',
    mark: '--apply-seccomp-then-exec',
    program: '/usr/bin/bwrap',
    program_variable: 'BERTH_CODEX_BWRAP',
    outermost: true,
    writable_flag: '--bind',
    set: 'BERTH_CODEX_WRAPPED=-',
  },
};

export function codexHome(env: Record<string, string | undefined>): string {
  return env.CODEX_HOME || join(env.HOME || homedir(), '.codex');
}

/** Whether `shell_environment_policy` keeps inherited variables from calls, and leaves the shells' hooks to Berth. */
export function needsOverrides({ argv, env }: Launch): boolean {
  const policy = `${readSettings(join(codexHome(env), 'config.toml')) ?? ''}\n${argv.join('\n')}`;
  const uncommented = policy.replace(/#[^\n]*/g, '');
  return /\binherit\s*=\s*["']?(core|none)\b/.test(uncommented) && !/\b(BASH_ENV|ZDOTDIR)\b/.test(policy);
}

/** Returns the variables without which a call can't reach the wrapper. None holds a value of the user's. */
function installHooks(launch: Launch): Variables {
  const { env } = launch;
  const folder = integrationPath('integrations', 'codex');
  const shims = join(folder, 'bin');
  // A Codex that was started by another's hook or MCP server has the other's changes already.
  env.PATH = (env.PATH ?? '')
    .split(delimiter)
    .filter((entry) => entry !== shims)
    .join(delimiter);
  for (const name of ['BASH_ENV', 'ZDOTDIR']) {
    const theirs = env[name];
    if (theirs !== undefined && !env.BERTH_CODEX) env[`BERTH_CODEX_${name}`] = theirs;
  }
  for (const name of ['CODEX_TOOL_CALL_ID', 'BERTH_CODEX_WRAPPED', 'BERTH_CODEX_PATH']) delete env[name];
  if (launch.hasLoginEnvironment !== false) env.BERTH_CODEX_PATH = env.PATH;

  const bubblewrap = findBubblewrap(launch);
  if (bubblewrap) env.PATH = `${shims}${delimiter}${env.PATH}`;
  const needed = {
    BERTH_CODEX: folder,
    // bash expands this value, which would mangle a path that has a dollar sign in it.
    BASH_ENV: '$BERTH_CODEX/hook.sh',
    // A first-level bash that takes its input for a network connection, as it does in the sandbox, skips BASH_ENV.
    SHLVL: String(Math.max(1, Number(env.SHLVL) || 0)),
    ZDOTDIR: join(folder, 'zsh'),
    BERTH_SESSION: env.BERTH_SESSION ?? '',
    BERTH_STATE: env.BERTH_STATE ?? '',
    ...(bubblewrap && { BERTH_CODEX_BWRAP: bubblewrap }),
  };
  Object.assign(env, needed);
  return needed;
}

/** The flags that keep a terminal's commands out of the shared daemon. Nothing, with a notice, if there are none. */
function flagsAgainstDaemon(launch: Launch, help: string): string[] | undefined {
  if (help.includes('--no-daemon')) return ['--no-daemon'];
  if (help && !/daemon|background server/.test(help)) return [];
  launch.notices.push(
    "this Codex does not list --no-daemon, so its commands may run in its shared daemon, where Berth can't cap or stop them. Update Berth.",
  );
  return undefined;
}

/** No call is wrapped there, but the daemon would run the commands outside the session's job. */
export function prepareWithoutSh(launch: Launch): void {
  if (runModeOf(launch.argv) !== 'terminal') return;
  launch.argv.splice(1, 0, ...(flagsAgainstDaemon(launch, launch.help ?? '') ?? []));
}

export function prepare(launch: Launch): void {
  const mode = runModeOf(launch.argv);
  if (mode === 'elsewhere') return;
  const overrides = needsOverrides(launch);
  const { help = '' } = launch;
  const flags = mode === 'terminal' ? flagsAgainstDaemon(launch, help) : [];
  if (!flags) return;
  const needed = installHooks(launch);
  for (const [name, value] of overrides && help.includes('--config') ? Object.entries(needed) : []) {
    flags.push('--config', `shell_environment_policy.set.${name}=${JSON.stringify(value)}`);
  }
  launch.argv.splice(1, 0, ...flags);
}
