import { pathToFileURL } from 'node:url';
import { integrationPath, type Shim } from '../../system/call-helper.js';
import { attempt } from '../../system/errors.js';
import type { Agent, Launch, Variables } from '../adapter.js';
import { hookShim } from '../hook-shim.js';
import { originByTiming } from '../origins.js';
import { readPluginActivity } from '../plugin-activity.js';
import { PLUGIN_VARIABLES, pluginVariables } from '../plugins.js';
import { opencodeCallTimeout } from '../timeouts.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** A shell's name is what the model is told. The built-in terminal is the user's own and no call: it gets no `-c`. */
export const SHIMS: readonly Shim[] = [
  hookShim('opencode'),
  ...['sh', 'bash', 'zsh'].map((name) => ({
    path: `integrations/opencode/shells/${name}`,
    fields: {
      role: 'shell',
      mark: '-c',
      program: name,
      program_variable: 'BERTH_OPENCODE_SHELL',
      other_variable: 'BERTH_OPENCODE_TERMINAL',
    },
  })),
];

/** opencode adds the plugins named in this variable to those in its files. */
function prepare(launch: Launch): void {
  const { argv, env, notices } = launch;
  if (argv.includes('--pure') || /^(1|true)$/i.test(env.OPENCODE_PURE ?? '')) {
    notices.push("--pure keeps out Berth's plugin, so the caps per call are off. Drop it to get them.");
    return;
  }
  const config = attempt(() => JSON.parse(env.OPENCODE_CONFIG_CONTENT || '{}') as { plugin?: unknown } | null);
  if (!config || typeof config !== 'object' || !Array.isArray(config.plugin ?? [])) {
    throw new Error('OPENCODE_CONFIG_CONTENT is not a plain JSON object');
  }
  const plugin = pathToFileURL(integrationPath('integrations', 'opencode', 'plugin.js')).href;
  const plugins = new Set([...((config.plugin ?? []) as unknown[]), plugin]);
  env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ ...config, plugin: [...plugins] });
  Object.assign(env, pluginVariables(launch));
}

/** A command that the user types follows lines that load the rc files. */
function unwrap(script: string): string | undefined {
  const quoted = /\n {8}cd -- "\$1"\n {8}eval (".*")\s*$/.exec(script)?.[1];
  return quoted && attempt(() => JSON.parse(quoted) as string);
}

/** Takes Berth's plugin out of the variable again. opencode also sets AGENT, a name that only then is known to be its own. */
function restore(env: Variables): void {
  if (env.OPENCODE && env.AGENT === '1') delete env.AGENT;
  const config = attempt(() => JSON.parse(env.OPENCODE_CONFIG_CONTENT ?? '') as { plugin?: unknown } | null);
  const plugins: unknown[] = Array.isArray(config?.plugin) ? config.plugin : [];
  const theirs = plugins.filter((plugin) => !/\/integrations\/opencode\/plugin\.js$/.test(String(plugin)));
  if (theirs.length === plugins.length) return;
  const text = JSON.stringify({ ...config, plugin: theirs.length > 0 ? theirs : undefined });
  if (text === '{}') delete env.OPENCODE_CONFIG_CONTENT;
  else env.OPENCODE_CONFIG_CONTENT = text;
}

export const opencode: Agent = {
  name: 'opencode',
  programs: ['opencode'],
  variables: {
    agent: ['OPENCODE', 'OPENCODE_PID', 'OPENCODE_SESSION_ID'],
    wrapping: [...PLUGIN_VARIABLES, 'BERTH_OPENCODE_*'],
    restore,
  },
  originOf: originByTiming,
  loadHook: async () => (await import('./hook.js')).opencodeHook,
  loadSetup: async () => (await import('./setup.js')).opencodeSetup,
  loadChecks: async () => (await import('./checks.js')).opencodeChecks,
  // A saved sign-in wins over any key in the environment.
  withheld: [],
  shims: SHIMS,
  prepare,
  readActivity: readPluginActivity,
  unwrap,
  callTimeoutMs: opencodeCallTimeout,
  // Its built-in terminal leads a session too, but is no call.
  gap: (process, agentPid): string | undefined =>
    process.terminal === 'none' && isUnwrappedCall(process, agentPid, 'OPENCODE') ? describeGap('opencode') : undefined,
};
