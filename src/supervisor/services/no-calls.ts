import { AGENT_NAMES } from '../../agents/index.js';
import { isFixed } from '../../base/config/memory-limit.js';
import type { SessionHooks } from '../../sessions/hooks.js';
import type { RecordView, Session } from '../../sessions/session.js';
import type { Context } from './service.js';

/**
 * A flag always asks. A fixed cap in the config counts only for an agent that has no descriptor: each of the others
 * reports its own gaps, and most scripts are not meant to make calls.
 */
function askedForCallCaps({ ownFlags = [], kind, caps }: RecordView): boolean {
  if (ownFlags.includes('callTasks')) return true;
  return isFixed(caps.callMemory) && (ownFlags.includes('callMemory') || !AGENT_NAMES.includes(kind));
}

/** Tells the user who asked for caps per call that a session has ended without a call for them to apply to. */
export function noCallsService({ recorder, sessions }: Context): SessionHooks {
  return {
    onSessionChange({ record, calls, report, isTrial }: Session): void {
      if (record.state !== 'ended' || isTrial || !askedForCallCaps(record)) return;
      calls.refresh();
      if (calls.all.size > 0 || recorder.inMemory.find(({ id }) => id === record.id)?.calls) return;
      const message =
        'no call was wrapped in this session, so its caps per call applied to nothing. To bound all that it runs, use --tree-memory.';
      report.notices.push(message);
      sessions.log({ event: 'problem', session: record.id, message });
    },
  };
}
