// A session whose agent starts and ends while no supervisor answers would be on no record, and all that it left would
// stay. So a launcher that starts its agent alone leaves a record itself, in which it stands for the agent. It has a
// name of its own, so that it never replaces the supervisor's, and it counts only once the launcher has ended unheard.
import { join } from 'node:path';
import { JsonFile } from '../../base/store/json-file.js';
import { type SessionRecord, SessionRecordSchema } from '../record.js';

export function unjoinedRecord(state: string, id: string): JsonFile<SessionRecord> {
  return new JsonFile(join(state, 'sessions', id, 'unjoined.json'), SessionRecordSchema, { state });
}
