import { retireAllCalls } from './call-upkeep.js';
import type { SessionParts } from './parts.js';
import type { Resource } from './store.js';

/** The calls' accounts, files and groups. */
export function callsResource(parts: SessionParts): Resource {
  return {
    release(session): boolean {
      retireAllCalls(parts, session);
      return true;
    },
  };
}

/** The session's kernel groups or jobs. */
export function containerResource({ containment, store }: SessionParts): Resource {
  return {
    acquire: ({ record }): void => containment.adopt(record),
    release({ record }): boolean {
      // What it kept may be unable to leave the containers of the sessions around it, which must then spare it too.
      for (const other of store.all) {
        const stuck = containment.stuckInside(other.record, record.kept);
        if (stuck.length > 0) store.update(other, { kept: [...other.record.kept, ...stuck] });
      }
      containment.release(record);
      return true;
    },
  };
}
