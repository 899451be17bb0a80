// What the agent, the listing and the log are told about a call that is held, or stopped to make room.

import { formatDuration, formatSize } from '../../base/text/units.js';
import type { Breach } from '../../engine/containment/breach.js';
import { plural } from '../../system/printable.js';
import type { Contender, Hold, Room } from './decide.js';

function nameRoom({ scope, limit }: Pick<Room, 'scope' | 'limit'>): string {
  if (scope === 'machine') return "the machine's free memory";
  return `the ${formatSize(limit)} for ${scope === 'tree' ? 'this tree of sessions' : 'all sessions'}`;
}

export function describeHold(call: Contender, { room, behind }: Hold): string {
  const size =
    call.need === 0
      ? `holds ${formatSize(call.memory)} and is growing`
      : `needs about ${formatSize(call.memory + call.need)}`;
  return `it ${size}, with ${plural(behind, 'heavy command')} ahead of it in ${nameRoom(room)}`;
}

export function explainWait(reason: string, budgetMs: number): string {
  return `berth: this command is waiting for memory: ${reason}. It starts by itself, within ${formatDuration(budgetMs)}.`;
}

/** Without `pausedMs`, the pause is still on. The helper prints that form if the supervisor never ends it. */
export function explainPause(pausedMs?: number): string {
  const time = pausedMs === undefined ? 'a while' : formatDuration(pausedMs);
  return `berth: this command was paused for ${time}, because other commands needed the memory. If something in it timed out, run it again.`;
}

export function describeStop(room: Room): string {
  return `the machine was full, and it was the youngest heavy call in ${nameRoom(room)}`;
}

export function explainFullMachine(breach: Breach): string {
  return (
    `berth: this command was stopped because the machine was full: it held ${formatSize(breach.peak)}, and other commands ` +
    `had the rest of ${nameRoom({ scope: breach.scope === 'call' ? 'total' : breach.scope, limit: breach.limit })}. ` +
    'It was under its own limit, and is worth running again.'
  );
}
