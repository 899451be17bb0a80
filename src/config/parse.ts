import { isAbsolute, join, sep } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as v from 'valibot';
import { accountHome, realPath } from '../platform/paths.js';
import { errorMessage } from '../text/errors.js';
import { SCOPED, SECTIONS, type Settings } from './sections.js';
import type { Section } from './setting.js';

type Table = Record<string, unknown>;
/** The valid keys of one level of the file, by section. */
type Layer = Record<string, Table>;
type Report = (key: string, complaint: string) => void;

export interface Config {
  /** Whole sentences that name the file, the key and what is allowed. */
  problems: string[];
  /** The file could not be read or parsed at all. */
  broken: boolean;
  shared: Layer;
  agents: Map<string, Layer>;
  workspaces: Map<string, Layer>;
}

export function emptyConfig(problems: string[] = []): Config {
  return { problems, broken: problems.length > 0, shared: {}, agents: new Map(), workspaces: new Map() };
}

function entriesOf(value: unknown, key: string, report: Report): [string, unknown][] {
  if (value === undefined) return [];
  if (typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date))
    return Object.entries(value as Table);
  report(key, `must be a table. Write it as [${key}]`);
  return [];
}

function readSection(raw: unknown, section: Section, path: string, report: Report): Table {
  const values: Table = Object.create(null);
  for (const [key, value] of entriesOf(raw, path, report)) {
    const setting = Object.hasOwn(section, key) ? section[key] : undefined;
    const parsed = setting && v.safeParse(setting.schema, value);
    values[key] = parsed?.success ? parsed.output : setting?.cautious;
    if (parsed?.success) continue;
    if (setting) report(`${path}.${key}`, `is not valid. Make it ${setting.allowed}`);
    else report(`${path}.${key}`, `is not a known key. Use one of ${Object.keys(section).join(', ')}`);
  }
  return values;
}

function readLayer(entries: [string, unknown][], prefix: string, report: Report): Layer {
  const sections: Record<string, Section> = prefix ? SCOPED : SECTIONS;
  const names = Object.keys(sections);
  const layer: Layer = {};
  for (const [name, raw] of entries) {
    const section = names.includes(name) ? sections[name] : undefined;
    const home = names.find((candidate) => Object.hasOwn(sections[candidate] ?? {}, name));
    const known = prefix ? names : [...names, 'agents', 'workspaces'];
    if (section) layer[name] = readSection(raw, section, prefix + name, report);
    else if (home) report(prefix + name, `is not a known key here. Put it under [${prefix}${home}]`);
    else report(prefix + name, `is not a known key. Use one of the sections ${known.join(', ')}`);
  }
  return layer;
}

/** Never throws. A mistake in one key leaves the others in force. */
export function parseConfig(text: string, file: string, agentNames: readonly string[]): Config {
  let document: Table;
  try {
    document = parse(text);
  } catch (error) {
    // The rest of the message quotes the file, which could hold something private.
    const cause = errorMessage(error).split('\n')[0]?.replace('Invalid TOML document: ', '');
    const line = error instanceof TomlError ? `, line ${error.line}` : '';
    return emptyConfig([`${file}${line}: not valid TOML (${cause}). Correct it; text such as "4G" needs quotes.`]);
  }
  const config = emptyConfig();
  const report: Report = (key, complaint) => config.problems.push(`${file}: ${key} ${complaint}.`);
  const scoped = (raw: unknown, path: string): Layer => readLayer(entriesOf(raw, path, report), `${path}.`, report);
  const { agents, workspaces, ...shared } = document;
  config.shared = readLayer(Object.entries(shared), '', report);
  for (const [name, raw] of entriesOf(agents, 'agents', report)) {
    if (agentNames.includes(name)) config.agents.set(name, scoped(raw, `agents.${name}`));
    else report(`agents.${name}`, `is not a known agent. Use one of ${agentNames.join(', ')}`);
  }
  for (const [name, raw] of entriesOf(workspaces, 'workspaces', report)) {
    const path = /^~($|[/\\])/.test(name) ? join(accountHome(), name.slice(1)) : name;
    const key = `workspaces.${JSON.stringify(name)}`;
    if (isAbsolute(path)) config.workspaces.set(path, scoped(raw, key));
    else report(key, 'is not an absolute path. Start it with / or ~/');
  }
  return config;
}

/** The defaults, then the shared sections, the agent's, and those of each enclosing workspace from the outermost in. */
export function settingsFor(config: Config, agent?: string, workspace?: string): Settings {
  const enclosing = [...config.workspaces]
    .map(([path, layer]) => ({ path: join(realPath(path), sep), layer }))
    .filter(({ path }) => workspace !== undefined && join(workspace, sep).startsWith(path))
    .sort((a, b) => a.path.length - b.path.length);
  const layers = [config.shared, config.agents.get(agent ?? '') ?? {}, ...enclosing.map(({ layer }) => layer)];
  const settings: Layer = {};
  for (const [name, section] of Object.entries<Section>(SECTIONS)) {
    const values: Table = {};
    for (const [key, { fallback, adds }] of Object.entries(section)) {
      const given = layers.map((layer) => layer[name]?.[key]).filter((value) => value !== undefined);
      values[key] = adds ? [fallback, ...given].flat() : (given.at(-1) ?? fallback);
    }
    settings[name] = values;
  }
  return settings as Settings;
}
