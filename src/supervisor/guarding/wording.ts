// What the agent, the listing and the log are told about a call that is held.

import { formatDuration, formatSize } from '../../base/text/units.js';
import { nameRoom } from '../../engine/causes/limits.js';
import type { Contender, Hold } from '../../guards/turns/decide.js';
import { plural } from '../../system/printable.js';

export function describeHold(call: Contender, { room, behind }: Hold): string {
  const size =
    call.need === 0
      ? `holds ${formatSize(call.memory)} and is growing`
      : `needs about ${formatSize(call.memory + call.need)}`;
  return `it ${size}, with ${plural(behind, 'heavy command')} ahead of it in ${nameRoom(room)}`;
}

/** With `mayReturnEarly`, the model may read this while the command is still waiting. */
export function explainWait(reason: string, budgetMs: number, mayReturnEarly: boolean): string {
  const advice = mayReturnEarly ? ' Wait for its output: it never runs if the agent exits first.' : '';
  return `berth: this command is waiting for memory: ${reason}. It starts by itself, within ${formatDuration(budgetMs)}.${advice}`;
}

/** Without `pausedMs`, the pause is still on. The helper prints that form if the supervisor never ends it. */
export function explainPause(pausedMs?: number): string {
  const time = pausedMs === undefined ? 'a while' : formatDuration(pausedMs);
  return `berth: this command was paused for ${time}, because other commands needed the memory. If something in it timed out, run it again.`;
}
