import type { Stopped } from '../base/protocol/messages/kept.js';
import { withProgress } from '../base/text/progress.js';
import { errorCode } from '../system/errors.js';
import { plural, say } from '../system/printable.js';
import { fail } from './output.js';

export function tell(result: Stopped, subject: string = result.id): void {
  const count = plural(result.stopped.length, 'process', 'processes');
  const what = 'container' in result ? `container ${result.id}` : `${subject} (${count})`;
  say(
    result.cleared
      ? `cleared ${result.id}, which had ended. See \`berth log\`.`
      : `stopped ${what}. See \`berth log\`.`,
  );
}

/** One stop that fails does not keep the others from being made or reported. What has ended meanwhile is no failure. */
export async function settle(stops: Promise<Stopped | Stopped[]>[]): Promise<Stopped[]> {
  const outcomes = await withProgress('stopping', Promise.allSettled(stops));
  for (const outcome of outcomes)
    if (outcome.status === 'rejected' && errorCode(outcome.reason) !== 'not-found') fail(outcome.reason);
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
}
