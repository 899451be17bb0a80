import { packagePath } from '../platform/paths.js';

export const PLUGIN_VARIABLES: readonly string[] = ['BERTH_LAUNCHER', 'BERTH_ENTRY'];

/** What integrations/plugins/join.js reads: who launched the agent, and how a nested agent reaches Berth. */
export function pluginVariables(): Record<string, string> {
  return { BERTH_LAUNCHER: String(process.pid), BERTH_ENTRY: packagePath('dist', 'berth.cjs') };
}
