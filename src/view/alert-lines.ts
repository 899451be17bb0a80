import type { Alert } from '../base/protocol/messages/alerts.js';
import type { Listing, Overview } from '../base/protocol/messages/listing.js';
import { plural } from '../system/printable.js';
import { folderName, shortPaths, type Tone } from './format.js';

/** One alert with its remedy. The text is not yet safe to print. */
export function alertLine(
  { kind, session, workspace, message, remedy }: Alert,
  { sessions }: Overview,
): [Tone, string] {
  const pane = kind === 'needs-you' && sessions.find(({ id }) => id === session)?.pane;
  const label = kind.replace('-', ' ').replace(/^./, (first) => first.toUpperCase());
  const place = workspace ? `${folderName(workspace)}${pane ? ` (${pane})` : ''}: ` : '';
  return [kind === 'needs-you' ? 'urgent' : 'warning', shortPaths(`${label}: ${place}${message}. ${remedy}`)];
}

const NAMES_IN_BRIEF = 3;

/** `berth ps --brief`. A prompt or tmux may give `%`, `#` or `$` a meaning, so a folder's name has none of those here. */
export function briefLine({ sessions, alerts = [] }: Pick<Listing, 'sessions' | 'alerts'>): string {
  const prompts = alerts.filter(({ kind }) => kind === 'needs-you');
  const others = alerts.filter(({ kind }) => kind !== 'needs-you');
  const names = prompts.map(({ workspace }) => folderName(workspace ?? '').replace(/[^\p{L}\p{M}\p{N}._-]/gu, '_'));
  const shownNames = [...names.slice(0, NAMES_IN_BRIEF), ...(names.length > NAMES_IN_BRIEF ? ['…'] : [])];
  const kinds = [...new Set(others.map(({ kind }) => kind))];
  return [
    plural(sessions.length, 'session'),
    ...(prompts.length > 0 ? [`${plural(prompts.length, 'needs you', 'need you')} (${shownNames.join(', ')})`] : []),
    ...(others.length > 0 ? [`${plural(others.length, 'alert')} (${kinds.join(', ')})`] : []),
  ].join(', ');
}
