import { integrationPath } from '../../platform/call-helper.js';
import type { Origin } from '../../sessions/profile.js';
import type { Agent, Launch, Variables } from '../adapter.js';
import { claudeCallTimeout } from '../timeouts.js';
import { readActivity } from './activity.js';
import { handover } from './handover.js';
import { renewInstalledPrefix } from './installed-prefix.js';
import { restoreShell, standInForShell } from './own-shell.js';
import {
  AGENT_NAME,
  hasInstalledHooks,
  hasSettingsFlag,
  OWN_PREFIX,
  PREFIX,
  settingsVariable,
  USER_PREFIX,
} from './settings.js';
import { unwrapScript } from './unwrap.js';
import { prepareWithoutSh } from './without-sh.js';

function prepare(launch: Launch): void {
  const { env, argv, notices } = launch;
  const prefix = integrationPath('integrations', 'claude', 'berth-prefix');
  const configured = settingsVariable(PREFIX, launch);
  const isInstalled = configured !== undefined && OWN_PREFIX.test(configured);
  const flags = hasInstalledHooks(launch) ? [] : ['--plugin-dir', integrationPath('integrations', 'claude', 'plugin')];
  const theirs = isInstalled ? env[PREFIX] : (configured ?? env[PREFIX]);
  const overrides = configured !== undefined && !isInstalled;
  renewInstalledPrefix();
  restoreShell(env);
  // Claude Code takes what follows " -" in a prefix for a flag.
  if (configured === undefined && !theirs && standInForShell(launch)) {
    delete env[USER_PREFIX];
  } else if (prefix.includes(' -') && !isInstalled) {
    notices.push(
      `Claude Code can't use ${prefix} as its shell prefix, so the caps per call are off. Run \`berth setup claude\`.`,
    );
  } else if (overrides && hasSettingsFlag(argv)) {
    notices.push(
      `your settings set ${PREFIX} and --settings is in use, so the caps per call are off. Run \`berth setup claude\`.`,
    );
  } else {
    if (theirs && !OWN_PREFIX.test(theirs)) env[USER_PREFIX] = theirs;
    env[PREFIX] = isInstalled ? configured : prefix;
    // Settings beat the environment, and only this flag beats them.
    if (overrides) flags.push('--settings', JSON.stringify({ env: { [PREFIX]: prefix } }));
  }
  // Older IDE extensions start it as `node cli.js`.
  argv.splice(argv[1]?.endsWith('/cli.js') && /\bnode$/.test(argv[0] ?? '') ? 2 : 1, 0, ...flags);
}

/** Takes Berth's shell or prefix out, and puts back the one of the user's that it ran. */
function restore(env: Variables): void {
  restoreShell(env);
  const theirs = env[USER_PREFIX];
  if (!OWN_PREFIX.test(env[PREFIX] ?? '')) return;
  if (theirs) env[PREFIX] = theirs;
  else delete env[PREFIX];
}

export const claude: Agent = {
  name: 'claude',
  programs: ['claude'],
  variables: {
    agent: [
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
    ],
    wrapping: ['BERTH_CLAUDE_*', 'BERTH_PLAIN_PATH', 'BERTH_LOGIN_PATH'],
    restore,
  },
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
    return !/^(0|false|)$/i.test(settingsVariable(name, launch) ?? launch.env[name] ?? '');
  },
  daemons: [
    {
      label: "Claude Code's background service",
      name: AGENT_NAME,
      args: /^\S+ (daemon run|-{0,2}bg-[\w-]+)\b/,
    },
  ],
  unwrap: unwrapScript,
  callTimeoutMs: claudeCallTimeout,
  handover,
  readActivity,
  prepare,
  prepareWithoutSh,
  gap: ({ name }): string | undefined =>
    name === 'bwrap'
      ? "Claude Code's sandbox hides its commands from the call wrapper, so only the tree's ceiling covers them. Set it with --tree-memory."
      : undefined,
  ownCgroups(launch): string | undefined {
    const name = 'CLAUDE_CODE_TOOL_MEMORY_LIMIT';
    const limit = settingsVariable(name, launch) ?? launch.env[name];
    if (!limit || /^(0|off|false|no|none)$/i.test(limit)) return undefined;
    return `${name} is set, so Berth leaves cgroups to Claude Code and enforces its own caps by polling. Unset it for kernel caps per call.`;
  },
};
