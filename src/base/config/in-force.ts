// Which level of the config file decides each key.
import { type Config, layersFor, settingsFor } from './parse.js';
import { SECTIONS, type Settings } from './sections.js';
import type { Section, Setting } from './setting.js';

export interface InForce {
  section: string;
  name: string;
  setting: Setting<unknown>;
  value: unknown;
  /** The headers of the tables that give the value. A list can have several, and a default has none. */
  tables: string[];
}

export function settingsInForce(config: Config, agent?: string, workspace?: string): InForce[] {
  const values: Record<string, Record<string, unknown>> = settingsFor(config, agent, workspace);
  const layers = layersFor(config, agent, workspace);
  return Object.entries<Section>(SECTIONS).flatMap(([section, keys]) =>
    Object.entries(keys).map(([name, setting]) => {
      const giving = layers.filter(({ layer }) => layer[section]?.[name] !== undefined);
      const tables = (setting.adds ? giving : giving.slice(-1)).map(({ prefix }) => `[${prefix}${section}]`);
      return { section, name, setting, value: values[section]?.[name], tables };
    }),
  );
}

/**
 * The limits that may replace those of a running session. A file with a mistake may be in the middle of an edit, so
 * only what it sets validly counts then: no limit falls back to an outer level or to its default.
 */
export function dependableLimits(config: Config, agent?: string, workspace?: string): Partial<Settings['limits']> {
  if (config.broken) return {};
  if (config.problems.length === 0) return settingsFor(config, agent, workspace).limits;
  // A key with a bad value is present in its layer as undefined, and so hides the levels around it.
  const given: object = Object.assign({}, ...layersFor(config, agent, workspace).map(({ layer }) => layer.limits));
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
}
