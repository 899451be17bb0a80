import { join } from 'node:path';
import type { SpareRule } from '../../engine/spare-list.js';
import type { Origin } from '../../sessions/profile.js';
import type { SetupContext } from '../../setup/description.js';
import type { Agent, Installation, Variables } from '../adapter.js';
import { settingsMention } from '../settings-files.js';
import { describeGap, hasHadTimeToBeWrapped, isUnwrappedCall } from '../unwrapped.js';
import { readActivity } from './activity.js';
import { runModeOf } from './arguments.js';
import { noteAtLaunch, takesNoteAsFlag } from './note.js';
import { BUBBLEWRAP, codexHome, needsOverrides, prepare, prepareWithoutSh } from './prepare.js';

const POLICY = 'shell_environment_policy';

export const DAEMON: SpareRule = {
  label: "Codex's shared daemon",
  name: /^codex$/,
  args: /^(?=.* app-server ).* --managed-daemon\b| app-server daemon pid-update-loop\b/,
};

/** A call is a prelude that loads the login snapshot and ends with `exec 'SHELL' -c 'COMMAND'`. */
function unwrap(script: string): string | undefined {
  if (!script.startsWith('__CODEX_SNAPSHOT_')) return undefined;
  const opening = /^exec '[^'\n]*' -c '/m.exec(script);
  const quoted = opening ? script.slice(opening.index + opening[0].length) : '';
  return quoted.slice(0, Math.max(0, quoted.lastIndexOf("'"))).replaceAll(`'"'"'`, "'");
}

function restore(env: Variables): void {
  if (!env.BERTH_CODEX) return;
  for (const name of ['BASH_ENV', 'ZDOTDIR']) {
    const theirs = env[`BERTH_CODEX_${name}`];
    const isBerths = !!env[name]?.startsWith('$BERTH_CODEX/') || !!env[name]?.startsWith(env.BERTH_CODEX ?? '');
    if (isBerths && theirs !== undefined) env[name] = theirs;
    else if (isBerths) delete env[name];
  }
}

function installation({ env }: SetupContext): Installation {
  return {
    sign: codexHome(env),
    // Codex's trust is in a hash of this entry, so any change to it has every user approve it again.
    startHook: { file: join(codexHome(env), 'hooks.json'), timeout: 10 },
    withoutLauncher:
      "`codex exec` gets only clean-up and the tree's ceiling, and the terminal UI runs unsupervised in Codex's shared daemon",
    notes: [
      'Codex skips a hook until you trust it. Start codex, type /hooks, and approve the SessionStart hook that ends in "codex/berth-hook".',
    ],
  };
}

export const codex: Agent = {
  name: 'codex',
  programs: ['codex'],
  variables: [
    'CODEX_THREAD_ID',
    'CODEX_SESSION_ID',
    'CODEX_TOOL_CALL_ID',
    'CODEX_SANDBOX*',
    'CODEX_COMPANION_SESSION_ID',
    'CODEX_COMPANION_TRANSCRIPT_PATH',
    'BERTH_CODEX*',
  ],
  restore,
  originOf(env): Origin | undefined {
    // Hooks and the notify program get all of Codex's variables, and an MCP server gets a handful.
    if (env.CODEX_TOOL_CALL_ID || env.CODEX_THREAD_ID) return undefined;
    return env.BERTH_SESSION || env.CODEX_MANAGED_BY_NPM || env.TERM_PROGRAM || env.XDG_RUNTIME_DIR ? 'hook' : 'mcp';
  },
  loadHook: async () => (await import('./hook.js')).codexHook,
  loadSetup: async () => (await import('../setup.js')).setupTarget('codex', installation),
  loadChecks: async () => ({
    markers: ['CODEX_THREAD_ID'],
    trial: () => ({ args: ['exec'], script: 'CODEX_TOOL_CALL_ID=trial bash -c "$BERTH_TRIAL_COMMAND"' }),
  }),
  withheld: ['CODEX_API_KEY'],
  filtersVariables: ({ argv, env, cwd }): boolean =>
    argv.some((word) => word.includes(POLICY)) ||
    settingsMention(POLICY, join(codexHome(env), 'config.toml'), cwd, '.codex/config.toml'),
  pathCopies: ['BERTH_CODEX_PATH'],
  sandboxInit: /bwrap .*--die-with-parent|codex-linux-sandbox/s,
  daemons: [DAEMON],
  unwrap,
  callYieldMs: 10_000,
  shims: [BUBBLEWRAP],
  // Codex refuses to start with a flag that it does not know, and its flags come and go.
  needsHelp(launch): boolean {
    const mode = runModeOf(launch.argv);
    return mode === 'terminal' || (mode === 'own-process' && needsOverrides(launch)) || takesNoteAsFlag(launch);
  },
  prepare,
  prepareWithoutSh,
  noteAtLaunch,
  readActivity,
  // Before Node 22.15, npm's launcher can't replace itself with the native program.
  isRealAgent: (child, launched): boolean =>
    child.ppid === launched?.pid &&
    child.name === 'codex' &&
    /[\\/]vendor[\\/]/.test(child.argv[0] ?? '') &&
    !/[\\/]vendor[\\/]/.test(launched.argv[0] ?? ''),
  gap(process, agentPid): string | undefined {
    const unwrapped =
      process.name === 'bwrap'
        ? hasHadTimeToBeWrapped(process) && process.argv.includes('--as-pid-1')
        : // Codex's sandbox helper stays outside the call that it starts.
          !process.name.startsWith('codex') && isUnwrappedCall(process, agentPid, 'CODEX_THREAD_ID');
    return unwrapped ? describeGap('Codex') : undefined;
  },
};
