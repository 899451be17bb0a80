import type { Participant } from '../engine/engine.js';
import { retireAllCalls } from './calls/upkeep.js';
import type { SessionHooks } from './hooks.js';
import type { SessionControl } from './parts.js';

/** Takes the sessions' records over, and writes them again when they are lost. */
export function sessionRecords({ store }: SessionControl): Participant {
  return {
    busy: (): boolean => store.busy,
    recover: (): void => store.recover(),
    restore: (): void => store.flush(true),
  };
}

/** The calls' accounts, files and groups. */
export function callAccounts(parts: SessionControl): SessionHooks {
  return {
    releaseSession(session): boolean {
      retireAllCalls(parts, session);
      return true;
    },
  };
}

/** The session's kernel groups or jobs. */
export function kernelGroups({ containment, store }: SessionControl): SessionHooks {
  return {
    onSessionOpen: ({ record }): void => containment.adopt(record),
    releaseSession({ record }): boolean {
      // What it kept may be unable to leave the jobs of the sessions around it, which must then spare it too.
      for (const other of store.all) {
        const stuck = containment.stuckInside(other.record, record.kept);
        if (stuck.length > 0) store.update(other, { kept: [...other.record.kept, ...stuck] });
      }
      containment.release(record);
      return true;
    },
  };
}
