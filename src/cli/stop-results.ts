import type { Stopped } from '../base/protocol/messages/kept.js';
import type { ListedSession, Listing } from '../base/protocol/messages/listing.js';
import { withProgress } from '../base/text/progress.js';
import { errorCode } from '../system/errors.js';
import { plural, say } from '../system/printable.js';
import { lineage } from '../system/processes.js';
import { familyOf } from '../view/listing.js';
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

/** The ids of the outermost of these sessions. The `own` ones must be stopped last, since this command ends with them. */
export function outermost(sessions: readonly ListedSession[], listing: Listing): { own: string[]; others: string[] } {
  const ancestors = new Set(lineage(process.pid).map(({ pid }) => pid));
  const around = listing.sessions.filter(({ id, pid }) => ancestors.has(pid) || id === process.env.BERTH_SESSION);
  const ids: ReturnType<typeof outermost> = { own: [], others: [] };
  for (const top of sessions.filter(({ parent }) => !sessions.some(({ id }) => id === parent))) {
    const isOwn = around.some((one) => one.tree === top.id || familyOf(listing, top).includes(one));
    ids[isOwn ? 'own' : 'others'].push(top.id);
  }
  return ids;
}
