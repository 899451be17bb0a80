import { integrationPath } from '../../system/call-helper.js';
import type { Agent, Launch } from '../adapter.js';
import { hookShim } from '../hook-shim.js';
import { originByTiming } from '../origins.js';
import { readPluginActivity } from '../plugin-activity.js';
import { PLUGIN_VARIABLES, pluginVariables } from '../plugins.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** pi knows these only as its first argument, and none of them runs the model's commands. */
const COMMANDS = ['install', 'remove', 'uninstall', 'update', 'list', 'config', 'auth', 'mcp'];

function prepare(launch: Launch): void {
  const { argv, env } = launch;
  if (COMMANDS.includes(argv[1] ?? '')) return;
  argv.splice(1, 0, '--extension', integrationPath('integrations', 'pi', 'extension.js'));
  Object.assign(env, pluginVariables(launch));
}

export const pi: Agent = {
  name: 'pi',
  programs: ['pi'],
  variables: {
    agent: ['PI_SESSION_*'],
    wrapping: PLUGIN_VARIABLES,
  },
  originOf: originByTiming,
  loadHook: async () => (await import('./hook.js')).piHook,
  loadSetup: async () => (await import('./setup.js')).piSetup,
  loadChecks: async () => (await import('./checks.js')).piChecks,
  // A saved sign-in wins over any key in the environment.
  withheld: [],
  shims: [hookShim('pi')],
  prepare,
  readActivity: readPluginActivity,
  gap: (process, agentPid): string | undefined =>
    isUnwrappedCall(process, agentPid, 'PI_SESSION_ID') ? describeGap('pi') : undefined,
};
