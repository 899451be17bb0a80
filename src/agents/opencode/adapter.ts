import { pathToFileURL } from 'node:url';
import { integrationPath } from '../../platform/call-helper.js';
import { attempt } from '../../text/errors.js';
import type { Agent, Launch, Variables } from '../adapter.js';
import { originByTiming } from '../origins.js';
import { readPluginActivity } from '../plugin-activity.js';
import { PLUGIN_VARIABLES, pluginVariables } from '../plugins.js';
import { opencodeCallTimeout } from '../timeouts.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** opencode adds the plugins named in this variable to those in its files. */
function prepare({ argv, env, notices }: Launch): void {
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
  Object.assign(env, pluginVariables());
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
  prepare,
  readActivity: readPluginActivity,
  unwrap,
  callTimeoutMs: opencodeCallTimeout,
  // Its built-in terminal leads a session too, but is no call.
  gap: (process, agentPid): string | undefined =>
    process.terminal === 'none' && isUnwrappedCall(process, agentPid, 'OPENCODE') ? describeGap('opencode') : undefined,
};
