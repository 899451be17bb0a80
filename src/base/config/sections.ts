import * as v from 'valibot';
import { BROKER_SETTINGS } from './sections/brokers.js';
import { CLEANUP_SETTINGS } from './sections/cleanup.js';
import { ENV_SETTINGS } from './sections/env.js';
import { LIMIT_SETTINGS } from './sections/limits.js';
import { NOTIFY_SETTINGS } from './sections/notify.js';
import { choice, duration, flag, list, type Section, type Setting, type Values } from './setting.js';

/** Names that start with BERTH_ are Berth's own. */
const PORT_NAME = v.pipe(v.string(), v.regex(/^(?!berth_)[a-z_]\w*$/i));

const cgroup: Setting<string> = {
  schema: v.pipe(v.string(), v.regex(/^(auto|off|\/.*)$/)),
  allowed: '"auto", "off" or the absolute path of a cgroup v2 directory that is yours to manage',
  fallback: 'auto',
};

export const SECTIONS = {
  limits: LIMIT_SETTINGS,
  sharing: { enabled: flag(true), max_wait: duration(5 * 60_000), share_cores: flag(false) },
  cleanup: CLEANUP_SETTINGS,
  containers: { track: flag(true), stop: choice(['attached', 'all']) },
  env: ENV_SETTINGS,
  ports: { names: list(PORT_NAME, 'a list of variable names without values, such as ["PORT"]') },
  reach: { kill_by_name: choice(['own', 'strict', 'any']) },
  brokers: BROKER_SETTINGS,
  notify: NOTIFY_SETTINGS,
  model: { note: flag(true) },
  supervisor: { idle: duration(10 * 60_000), cgroup, marks: choice(['native', 'portable']) },
} satisfies Record<string, Section>;

/** The levels of the file: its top, `agents.NAME` and `workspaces."PATH"`. */
export type Scope = 'shared' | 'agent' | 'workspace';

interface Restriction {
  scopes: readonly Scope[];
  why: string;
}

/** The sections and keys that are not read at every level. Elsewhere they are reported, and have no effect. */
const RESTRICTIONS = new Map<string, Restriction>([
  ['limits.total_memory', { scopes: ['shared'], why: 'it is one limit for all sessions together' }],
  ['brokers', { scopes: ['shared', 'workspace'], why: 'a broker serves every agent in its workspace' }],
  ['supervisor', { scopes: ['shared'], why: 'one supervisor serves all sessions' }],
]);

/** What keeps a key from having an effect at this level, if anything does. */
export function restrictionOn(scope: Scope, section: string, key: string): Restriction | undefined {
  const restriction = RESTRICTIONS.get(`${section}.${key}`) ?? RESTRICTIONS.get(section);
  return restriction?.scopes.includes(scope) ? undefined : restriction;
}

export type Settings = { [Name in keyof typeof SECTIONS]: Values<(typeof SECTIONS)[Name]> };
