// What somebody may ask for when they keep a process: a name, and an end.
import type { KeepTerms } from '../../base/protocol/messages/kept-requests.js';
import { formatDuration } from '../../base/text/units.js';
import type { Presence } from '../../engine/evidence.js';
import { BerthError } from '../../system/errors.js';
import type { KeptRecord } from './record.js';

export const ON_REQUEST = 'kept on request';

/** A name starts with a letter, so that it is never taken for a pid, a port or a flag. */
export function checkKeptName(name: string | undefined): void {
  if (name === undefined || /^[A-Za-z][\w.-]{0,63}$/.test(name)) return;
  throw new BerthError(
    'usage',
    `"${name}" can't be a name. Give a letter and then up to 63 letters, digits, dots, dashes or underscores.`,
  );
}

export function stayFor(
  until: KeepTerms['until'],
  workspace: string,
  sessions: readonly Presence[],
  now: number,
): Pick<KeptRecord, 'stay' | 'reason'> {
  if (until === undefined) return { stay: { kind: 'kept', until: null }, reason: ON_REQUEST };
  if (until !== 'workspace') {
    return { stay: { kind: 'kept', until: Math.round(now + until) }, reason: `kept for ${formatDuration(until)}` };
  }
  return {
    stay: { kind: 'kept-for-workspace', sawSession: sessions.some((session) => session.workspace === workspace) },
    reason: "kept until its workspace's last session ends",
  };
}
