import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseJson } from '../../base/text/json.js';
import type { SetupContext } from '../../setup/description.js';
import { integrationPath, type Shim } from '../../system/call-helper.js';
import { type Agent, HELD_OUTPUT, hookShim, type Installation, type Launch, type Variables } from '../adapter.js';
import { readPluginActivity } from '../plugin-activity.js';
import { LAUNCHER_VARIABLE, originByTiming } from '../plugins.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** A shell's name is what the model is told. The built-in terminal is the user's own and no call: it gets no `-c`. */
const SHIMS: readonly Shim[] = [
  hookShim('opencode'),
  ...['sh', 'bash', 'zsh'].map((name) => ({
    path: `integrations/opencode/shells/${name}`,
    fields: {
      role: 'shell',
      mark: '-c',
      program: name,
      program_variable: 'BERTH_OPENCODE_SHELL',
      other_variable: 'BERTH_OPENCODE_TERMINAL',
      held_output: HELD_OUTPUT,
    },
  })),
];

/** opencode adds the plugins named in this variable to those in its files. */
function prepare({ argv, env, notices, launcher }: Launch): void {
  if (argv.includes('--pure') || /^(1|true)$/i.test(env.OPENCODE_PURE ?? '')) {
    notices.push("--pure keeps out Berth's plugin, so the caps per call are off. Drop it to get them.");
    return;
  }
  const config = parseJson<{ plugin?: unknown }>(env.OPENCODE_CONFIG_CONTENT || '{}');
  if (typeof config !== 'object' || !Array.isArray(config.plugin ?? [])) {
    throw new Error('OPENCODE_CONFIG_CONTENT is not a plain JSON object');
  }
  const plugin = pathToFileURL(integrationPath('integrations', 'opencode', 'plugin.js')).href;
  const plugins = new Set([...((config.plugin ?? []) as unknown[]), plugin]);
  env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ ...config, plugin: [...plugins] });
  env[LAUNCHER_VARIABLE] = String(launcher);
}

/** A command that the user types follows lines that load the rc files. */
function unwrap(script: string): string | undefined {
  return parseJson<string>(/\n {8}cd -- "\$1"\n {8}eval (".*")\s*$/.exec(script)?.[1]);
}

/** Takes Berth's plugin out of the variable again. opencode also sets AGENT, a name that only then is known to be its own. */
function restore(env: Variables): void {
  if (env.OPENCODE && env.AGENT === '1') delete env.AGENT;
  const config = parseJson<{ plugin?: unknown }>(env.OPENCODE_CONFIG_CONTENT);
  const plugins: unknown[] = Array.isArray(config?.plugin) ? config.plugin : [];
  const theirs = plugins.filter((plugin) => !/\/integrations\/opencode\/plugin\.js$/.test(String(plugin)));
  if (theirs.length === plugins.length) return;
  const text = JSON.stringify({ ...config, plugin: theirs.length > 0 ? theirs : undefined });
  if (text === '{}') delete env.OPENCODE_CONFIG_CONTENT;
  else env.OPENCODE_CONFIG_CONTENT = text;
}

function installation({ env, home }: SetupContext): Installation {
  const folder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'opencode');
  return {
    sign: folder,
    plugin: { template: 'plugin.js', file: join(folder, 'plugins', 'berth.js') },
    withoutLauncher: "opencode itself can miss keys that only your shell's rc file exports",
  };
}

/** Loads the plugin and runs one command through it, as opencode does. */
const TRIAL_CALL = `
const { Berth } = await import(JSON.parse(process.env.OPENCODE_CONFIG_CONTENT).plugin.at(-1));
const [hooks, config, env] = [await Berth({}), { shell: "/bin/sh" }, { ...process.env }];
await hooks.config(config);
await hooks["shell.env"]({}, { env });
const { spawnSync } = await import("node:child_process");
spawnSync(config.shell, ["-c", env.BERTH_TRIAL_COMMAND], { env, stdio: "inherit" });`;

export const opencode: Agent = {
  name: 'opencode',
  programs: ['opencode'],
  variables: ['OPENCODE', 'OPENCODE_PID', 'OPENCODE_SESSION_ID', LAUNCHER_VARIABLE, 'BERTH_OPENCODE_*'],
  restore,
  originOf: originByTiming,
  loadHook: async () => (await import('../hook.js')).pluginHook('opencode', SHIMS),
  loadSetup: async () => (await import('../setup.js')).setupTarget('opencode', installation),
  loadChecks: async () => ({
    markers: ['OPENCODE_PID'],
    markedPid: ({ OPENCODE_PID }) => OPENCODE_PID,
    trial: () => ({ script: `exec "$BERTH_NODE" --input-type=module -e '${TRIAL_CALL}'` }),
  }),
  // A saved sign-in wins over any key in the environment.
  withheld: [],
  shims: SHIMS,
  prepare,
  readActivity: readPluginActivity,
  unwrap,
  callTimeoutMs: (env) => Math.max(0, Number(env.OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS)) || 2 * 60_000,
  // Its built-in terminal leads a session too, but is no call.
  gap: (process, agentPid): string | undefined =>
    process.terminal === 'none' && isUnwrappedCall(process, agentPid, 'OPENCODE') ? describeGap('opencode') : undefined,
};
