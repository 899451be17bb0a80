import type { Launch } from './adapter.js';

export const PLUGIN_VARIABLES: readonly string[] = ['BERTH_LAUNCHER'];

/** By this, integrations/plugins/join.js tells the agent that was launched from one that is nested in it. */
export function pluginVariables({ launcher }: Launch): Record<string, string> {
  return { BERTH_LAUNCHER: String(launcher) };
}
