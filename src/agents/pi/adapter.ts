import { join } from 'node:path';
import type { SetupContext } from '../../setup/description.js';
import { integrationPath } from '../../system/call-helper.js';
import { type Agent, hookShim, type Installation, type Launch } from '../adapter.js';
import { readPluginActivity } from '../plugin-activity.js';
import { LAUNCHER_VARIABLE, originByTiming } from '../plugins.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** pi knows these only as its first argument, and none of them runs the model's commands. */
const COMMANDS = ['install', 'remove', 'uninstall', 'update', 'list', 'config', 'auth', 'mcp'];

function prepare({ argv, env, launcher }: Launch): void {
  if (COMMANDS.includes(argv[1] ?? '')) return;
  argv.splice(1, 0, '--extension', integrationPath('integrations', 'pi', 'extension.js'));
  env[LAUNCHER_VARIABLE] = String(launcher);
}

function installation({ env, home }: SetupContext): Installation {
  const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => home) || join(home, '.pi', 'agent');
  return {
    sign: folder,
    plugin: { template: 'extension.js', file: join(folder, 'extensions', 'berth.js') },
    withoutLauncher: "pi itself can miss keys that only your shell's rc file exports",
  };
}

export const pi: Agent = {
  name: 'pi',
  programs: ['pi'],
  variables: ['PI_SESSION_*', LAUNCHER_VARIABLE],
  originOf: originByTiming,
  loadHook: async () => (await import('../hook.js')).pluginHook('pi'),
  loadSetup: async () => (await import('../setup.js')).setupTarget('pi', installation),
  loadChecks: async () => ({
    markers: ['PI_SESSION_ID'],
    trial: () => ({
      script: '[ -r "$2" ] && "$BERTH_SHELL" -c "$BERTH_TRIAL_COMMAND"',
      caveat: 'its extension is in place, but only pi itself can load it',
    }),
  }),
  // A saved sign-in wins over any key in the environment.
  withheld: [],
  shims: [hookShim('pi')],
  prepare,
  readActivity: readPluginActivity,
  gap: (process, agentPid): string | undefined =>
    isUnwrappedCall(process, agentPid, 'PI_SESSION_ID') ? describeGap('pi') : undefined,
};
