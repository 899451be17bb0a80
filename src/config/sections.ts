import * as v from 'valibot';
import { BROKER_SETTINGS } from '../brokers/settings.js';
import { ENV_SETTINGS } from '../env/settings.js';
import { LIMIT_SETTINGS } from '../limits/settings.js';
import { CLEANUP_SETTINGS } from '../sessions/settings.js';
import { choice, duration, type Section, type Setting, type Values } from './setting.js';

const cgroup: Setting<string> = {
  schema: v.pipe(v.string(), v.regex(/^(auto|off|\/.*)$/)),
  allowed: '"auto", "off" or the absolute path of a cgroup v2 directory that is yours to manage',
  fallback: 'auto',
};

/** Sections that an agent's or a workspace's own table may repeat. */
export const SCOPED = {
  limits: LIMIT_SETTINGS,
  cleanup: CLEANUP_SETTINGS,
  env: { ...ENV_SETTINGS, import: { ...ENV_SETTINGS.import, cautious: 'listed' } },
  brokers: BROKER_SETTINGS,
} satisfies Record<string, Section>;

export const SECTIONS = {
  ...SCOPED,
  supervisor: { idle: duration(10 * 60_000), cgroup, marks: choice(['native', 'portable']) },
} satisfies Record<string, Section>;

export type Settings = { [Name in keyof typeof SECTIONS]: Values<(typeof SECTIONS)[Name]> };
