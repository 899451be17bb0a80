import { existsSync, readdirSync } from 'node:fs';
import { isAbsolute, join, sep } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as v from 'valibot';
import { bestEffort, errorMessage, UNREACHABLE } from '../../system/errors.js';
import { accountHome, realPath, workspaceOf } from '../../system/paths.js';
import { restrictionOn, type Scope, SECTIONS, type Settings } from './sections.js';
import type { Section } from './setting.js';

/** What the decoder puts for a byte of another encoding, such as Latin-1. */
const UNDECODED = '\ufffd';

type Table = Record<string, unknown>;
/** The valid keys of one level of the file, by section. */
type Layer = Record<string, Table>;
type Report = (key: string, complaint: string) => void;

export interface Config {
  /** Text that changes whenever the file does. */
  stamp: string;
  /** Whole sentences that name the file, the key and what is allowed. */
  problems: string[];
  /** The file could not be read or parsed at all. */
  broken: boolean;
  shared: Layer;
  agents: Map<string, Layer>;
  /** By path. Two sections may spell one path in two ways, and both count. */
  workspaces: [string, Layer][];
}

export function emptyConfig(problems: string[] = []): Config {
  return { stamp: 'none', problems, broken: problems.length > 0, shared: {}, agents: new Map(), workspaces: [] };
}

function entriesOf(value: unknown, key: string, report: Report): [string, unknown][] {
  if (value === undefined) return [];
  if (typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date))
    return Object.entries(value as Table);
  report(key, `must be a table. Write it as [${key}]`);
  return [];
}

/** One level of the file. `prefix` is what comes before a section's name there. */
interface Level {
  scope: Scope;
  prefix: string;
}

function misplacement({ scope }: Level, section: string, key: string): string | undefined {
  const restriction = restrictionOn(scope, section, key);
  if (!restriction) return undefined;
  const alternative = restriction.scopes.includes('workspace') ? ` or [workspaces."PATH".${section}]` : '';
  return `has no effect here, since ${restriction.why}. Put it under [${section}]${alternative}`;
}

function readSection(raw: unknown, [name, section]: [string, Section], level: Level, report: Report): Table {
  const path = level.prefix + name;
  const values: Table = Object.create(null);
  for (const [key, value] of entriesOf(raw, path, report)) {
    const setting = Object.hasOwn(section, key) ? section[key] : undefined;
    const misplaced = misplacement(level, name, key);
    if (!setting) report(`${path}.${key}`, `is not a known key. Use one of ${Object.keys(section).join(', ')}`);
    else if (misplaced) report(`${path}.${key}`, misplaced);
    else {
      const parsed = v.safeParse(setting.schema, value);
      values[key] = parsed.success ? parsed.output : setting.cautious;
      if (!parsed.success) report(`${path}.${key}`, `is not valid. Make it ${setting.allowed}`);
    }
  }
  return values;
}

function readLayer(entries: [string, unknown][], level: Level, report: Report): Layer {
  const { scope, prefix } = level;
  const sections = Object.entries<Section>(SECTIONS);
  const usable = Object.keys(SECTIONS).filter((name) => !restrictionOn(scope, name, ''));
  const known = scope === 'shared' ? [...usable, 'agents', 'workspaces'] : usable;
  const layer: Layer = {};
  for (const [name, raw] of entries) {
    const section = sections.find(([candidate]) => candidate === name);
    const home = sections.find(([, keys]) => Object.hasOwn(keys, name))?.[0];
    if (section) layer[name] = readSection(raw, section, level, report);
    else if (!home) report(prefix + name, `is not a known key. Use one of the sections ${known.join(', ')}`);
    else
      report(
        prefix + name,
        misplacement(level, home, name) ?? `is not a known key here. Put it under [${prefix}${home}]`,
      );
  }
  return layer;
}

/** Why a section for this path would cover no workspace, if that can be seen. A missing folder may be another machine's. */
function whyNoWorkspace(path: string): string | undefined {
  const children = bestEffort(UNREACHABLE, () => readdirSync(path));
  if (!children) {
    return path.includes('*')
      ? 'has no effect, since * is not a pattern here. Name the folder above the workspaces'
      : undefined;
  }
  const top = workspaceOf(path);
  // A home that is a work tree for its dotfiles has other work trees below it, and so has one with submodules.
  if (top === realPath(path) || top === realPath(accountHome())) return undefined;
  if (children.some((child) => existsSync(join(path, child, '.git')))) return undefined;
  return `has no effect, since a workspace is a whole git work tree. Name its top, ${top}`;
}

function lettersOf(name: string): string {
  return [...name.toLowerCase()].sort().join('');
}

/** Never throws. A mistake in one key leaves the others in force. */
export function parseConfig(text: string, file: string, agentNames: readonly string[]): Config {
  const wrongEncoding = `${file} is not UTF-8 text. Save it again as UTF-8.`;
  // UTF-16 without a byte-order mark, and UTF-32, have a NUL beside each ASCII letter.
  if (text.includes('\0')) return emptyConfig([wrongEncoding]);
  let document: Table;
  try {
    document = parse(text);
  } catch (error) {
    // The rest of the message quotes the file, which could hold something private.
    const cause = errorMessage(error).split('\n')[0]?.replace('Invalid TOML document: ', '');
    const line = error instanceof TomlError ? `, line ${error.line}` : '';
    const badLine = error instanceof TomlError ? (text.split('\n')[error.line - 1] ?? '') : '';
    if (badLine.includes(UNDECODED)) return emptyConfig([wrongEncoding]);
    const remedy = /[\u00a0\u2018-\u201d]/.test(badLine)
      ? 'The line has a no-break space or a curly quote: type it again with plain ones'
      : 'Correct it; text such as "4G" needs quotes';
    return emptyConfig([`${file}${line}: not valid TOML (${cause}). ${remedy}.`]);
  }
  const config = emptyConfig();
  // In a comment, another encoding does no harm.
  if (JSON.stringify(document).includes(UNDECODED)) config.problems.push(wrongEncoding);
  const report: Report = (key, complaint) => config.problems.push(`${file}: ${key} ${complaint}.`);
  const scoped = (scope: Scope, raw: unknown, path: string): Layer =>
    readLayer(entriesOf(raw, path, report), { scope, prefix: `${path}.` }, report);
  const { agents, workspaces, ...shared } = document;
  config.shared = readLayer(Object.entries(shared), { scope: 'shared', prefix: '' }, report);
  for (const [name, raw] of entriesOf(agents, 'agents', report)) {
    // Any program can be an agent, so only a known name with its letters mixed up is sure to be a mistake.
    const meant = agentNames.find((known) => known !== name && lettersOf(known) === lettersOf(name));
    if (meant) report(`agents.${name}`, `is not a known agent. Write it as ${meant}`);
    else config.agents.set(name, scoped('agent', raw, `agents.${name}`));
  }
  for (const [name, raw] of entriesOf(workspaces, 'workspaces', report)) {
    const path = /^~($|[/\\])/.test(name) ? join(accountHome(), name.slice(1)) : name;
    const key = `workspaces.${JSON.stringify(name)}`;
    const complaint = isAbsolute(path) ? whyNoWorkspace(path) : 'is not an absolute path. Start it with / or ~/';
    if (complaint) report(key, complaint);
    if (isAbsolute(path)) config.workspaces.push([path, scoped('workspace', raw, key)]);
  }
  return config;
}

/**
 * The levels that apply, from the weakest on: the shared sections, the agent's, and those of each enclosing workspace
 * from the outermost in. `prefix` is what comes before a section's name there.
 */
export function layersFor(config: Config, agent?: string, workspace?: string): { prefix: string; layer: Layer }[] {
  const enclosing = config.workspaces
    .map(([path, layer]) => ({ top: join(realPath(path), sep), prefix: `workspaces.${JSON.stringify(path)}.`, layer }))
    .filter(({ top }) => workspace !== undefined && join(workspace, sep).startsWith(top))
    .sort((a, b) => a.top.length - b.top.length);
  const ofAgent = { prefix: `agents.${agent}.`, layer: config.agents.get(agent ?? '') ?? {} };
  return [{ prefix: '', layer: config.shared }, ofAgent, ...enclosing];
}

function merge(layers: readonly Layer[]): Settings {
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

/** By the prefixes of the levels that apply. The supervisor asks for every session's settings several times a second. */
const merged = new WeakMap<Config, Map<string, Settings>>();

/** The defaults, with each level that applies on top. Callers share the result, and must not change it. */
export function settingsFor(config: Config, agent?: string, workspace?: string): Settings {
  const levels = layersFor(config, agent, workspace);
  const key = levels.map(({ prefix }) => prefix).join('');
  const known = merged.get(config) ?? new Map<string, Settings>();
  const settings = known.get(key) ?? merge(levels.map(({ layer }) => layer));
  merged.set(config, known.set(key, settings));
  return settings;
}
