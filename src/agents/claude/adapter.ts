import { basename, delimiter } from 'node:path';
import type { Origin } from '../../sessions/profile.js';
import { installShim, integrationPath } from '../../system/call-helper.js';
import { isExecutable } from '../../system/executable.js';
import { type Agent, hookShim, type Launch, type Variables } from '../adapter.js';
import { readActivity } from './activity.js';
import { handover } from './handover.js';
import { isOwnShell, KINDS, replaceShell, restoreShell, SHELL_SETTING, shellShim, usualShell } from './own-shell.js';
import { prepareWithoutSh } from './plugin.js';
import { AGENT_NAME, hasInstalledHooks, hasSettingsFlag, settingsVariables } from './settings.js';
import { unwrapScript } from './unwrap.js';

/** Unlike the flag, which older versions need, this also reaches a Claude Code that is nested in the session. */
const PLUGIN_FOLDERS = 'CLAUDE_CODE_PLUGIN_DIRS';

/** Returns the flags that this takes. */
function wrapShell(launch: Launch): string[] {
  const { env, argv, notices } = launch;
  const { [SHELL_SETTING]: configured, SHELL = env.SHELL } = settingsVariables(launch);
  const usual = usualShell([configured, env[SHELL_SETTING], SHELL], env.PATH);
  const shim = usual && installShim(shellShim(usual.kind));
  if (!shim) return [];
  const isInstalled =
    !!configured && isOwnShell(configured) && basename(configured) === usual.kind && isExecutable(configured);
  replaceShell(env, isInstalled ? configured : shim, usual);
  if (configured === undefined || isInstalled) return [];
  // Settings beat the environment, and only this flag beats them.
  if (!hasSettingsFlag(argv)) return ['--settings', JSON.stringify({ env: { [SHELL_SETTING]: shim } })];
  if (!isOwnShell(configured) || !isExecutable(configured)) {
    const next = 'Export it in your shell instead.';
    notices.push(`your settings set ${SHELL_SETTING} and --settings is in use, so the caps per call are off. ${next}`);
  }
  return [];
}

/** Returns the flags that this takes. */
function addHooks(launch: Launch): string[] {
  if (hasInstalledHooks(launch)) return [];
  const { env } = launch;
  const plugin = integrationPath('integrations', 'claude', 'plugin');
  if (!plugin.includes(delimiter)) env[PLUGIN_FOLDERS] = [env[PLUGIN_FOLDERS], plugin].filter(Boolean).join(delimiter);
  return ['--plugin-dir', plugin];
}

function prepare(launch: Launch): void {
  const { env, argv } = launch;
  restore(env);
  // Older IDE extensions start it as `node cli.js`.
  const at = argv[1]?.endsWith('/cli.js') && /\bnode$/.test(argv[0] ?? '') ? 2 : 1;
  argv.splice(at, 0, ...addHooks(launch), ...wrapShell(launch));
}

function restore(env: Variables): void {
  restoreShell(env);
  const folders = env[PLUGIN_FOLDERS]?.split(delimiter) ?? [];
  const theirs = folders.filter((folder) => !folder.endsWith('/integrations/claude/plugin'));
  if (theirs.length > 0) env[PLUGIN_FOLDERS] = theirs.join(delimiter);
  else if (folders.length > 0) delete env[PLUGIN_FOLDERS];
}

export const claude: Agent = {
  name: 'claude',
  programs: ['claude'],
  variables: [
    'CLAUDECODE',
    'AI_AGENT',
    'CLAUDE_PID',
    'CLAUDE_ENV_FILE',
    'CLAUDE_EFFORT',
    'CLAUDE_JOB_DIR',
    'CLAUDE_CODE_*SESSION*',
    'CLAUDE_CODE_CHILD_*',
    'CLAUDE_CODE_MESSAGING_*',
    'CLAUDE_CODE_ENTRYPOINT',
    'CLAUDE_CODE_SSE_PORT',
    'CLAUDE_CODE_STARTER_*',
    'BERTH_CLAUDE_*',
    'BERTH_PLAIN_PATH',
    'BERTH_LOGIN_PATH',
  ],
  restore,
  originOf(env, { agentPid }): Origin | undefined {
    // An MCP server has no CLAUDE_PID, or an outer agent's. A call that missed the wrapper is no hook either.
    if (env.AI_AGENT?.endsWith('_agent') && !env.CLAUDE_PROJECT_DIR) return undefined;
    if (env.CLAUDE_PID !== String(agentPid)) return env.CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS ? 'mcp' : undefined;
    return /sessionstart-hook-\d+\.sh$/i.test(env.CLAUDE_ENV_FILE ?? '') ? 'start-hook' : 'later-hook';
  },
  loadHook: async () => (await import('./hook.js')).claudeHook,
  loadSetup: async () => (await import('./setup.js')).claudeSetup,
  loadChecks: async () => (await import('./checks.js')).claudeChecks,
  withheld: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  filtersVariables(launch): boolean {
    const name = 'CLAUDE_CODE_SUBPROCESS_ENV_SCRUB';
    return !/^(0|false|)$/i.test(settingsVariables(launch)[name] ?? launch.env[name] ?? '');
  },
  daemons: [
    {
      label: "Claude Code's background service",
      name: AGENT_NAME,
      args: /^\S+ (daemon run|-{0,2}bg-[\w-]+)\b/,
    },
  ],
  sandboxInit: /bwrap .*--die-with-parent|apply-seccomp/s,
  unwrap: unwrapScript,
  // At its time-out Claude Code moves a call to the background, and gives it ten more minutes there.
  callTimeoutMs: (env) =>
    (Math.max(0, Number(env.BASH_DEFAULT_TIMEOUT_MS)) || 2 * 60_000) +
    (env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS ? 0 : 10 * 60_000),
  handover,
  afterCall: async (notes) => (await import('./hook.js')).afterCall(notes),
  readActivity,
  shims: [hookShim('claude'), ...KINDS.map((kind) => shellShim(kind))],
  prepare,
  prepareWithoutSh,
  gap: ({ name }): string | undefined =>
    name === 'bwrap'
      ? "Claude Code's sandbox hides its commands from the call wrapper, so only the tree's ceiling covers them. Set it with --tree-memory."
      : undefined,
  ownCgroups(launch): string | undefined {
    const name = 'CLAUDE_CODE_TOOL_MEMORY_LIMIT';
    const limit = settingsVariables(launch)[name] ?? launch.env[name];
    if (!limit || /^(0|off|false|no|none)$/i.test(limit)) return undefined;
    return `${name} is set, so Berth leaves cgroups to Claude Code and enforces its own caps by polling. Unset it for kernel caps per call.`;
  },
};
