import * as v from 'valibot';
import { ALERT_KINDS, type AlertKind } from '../../protocol/messages/alerts.js';
import { flag, type Section, type Setting } from '../setting.js';

const command: Setting<string[]> = {
  schema: v.pipe(
    v.array(v.pipe(v.string(), v.excludes('\0'))),
    v.check(([program]) => program !== ''),
  ),
  allowed: 'a program and its arguments as a list of words, such as ["curl", "--json", "@-", "localhost:8080"]',
  fallback: [],
};

const on: Setting<AlertKind[]> = {
  schema: v.array(v.picklist(ALERT_KINDS)),
  allowed: `a list of any of ${ALERT_KINDS.map((kind) => `"${kind}"`).join(', ')}`,
  fallback: [...ALERT_KINDS],
};

export const NOTIFY_SETTINGS = { command, desktop: flag(false), on } satisfies Section;
