// What the agent, the listing and the log are told about a call that is held.

import { formatDuration, formatSize } from '../../base/text/units.js';
import { nameRoom } from '../../engine/causes/limits.js';
import type { HoldCause } from '../../guards/guard.js';
import { plural } from '../../system/printable.js';

export function describeHold(cause: HoldCause): string {
  if (cause.kind === 'cpu') return `it keeps most cores busy, with ${plural(cause.ahead, 'heavy command')} ahead of it`;
  const [call, { room, behind }] = [cause.contender, cause.hold];
  const size =
    call.need === 0
      ? `holds ${formatSize(call.memory)} and is growing`
      : `needs about ${formatSize(call.memory + call.need)}`;
  return `it ${size}, with ${plural(behind, 'heavy command')} ahead of it in ${nameRoom(room)}`;
}

/** With `mayReturnEarly`, the model may read this while the command is still waiting. */
export function explainWait(cause: HoldCause, budgetMs: number, mayReturnEarly: boolean): string {
  const advice = mayReturnEarly ? ' Wait for its output: it never runs if the agent exits first.' : '';
  const [what, mostMs] = cause.kind === 'cpu' ? ['the CPU', Math.min(budgetMs, cause.mostMs)] : ['memory', budgetMs];
  return `berth: this command is waiting for ${what}: ${describeHold(cause)}. It starts by itself, within ${formatDuration(mostMs)}.${advice}`;
}

/** Without `pausedMs`, the pause is still on. The helper prints that form if the supervisor never ends it. */
export function explainPause(pausedMs?: number): string {
  const time = pausedMs === undefined ? 'a while' : formatDuration(pausedMs);
  return `berth: this command was paused for ${time}, because other commands needed the memory. If something in it timed out, run it again.`;
}
