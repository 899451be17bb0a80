import * as v from 'valibot';
import { IdentitySchema } from '../../base/protocol/messages/identity.js';
import { DAEMON_FIELDS, whole } from '../record.js';
import { STATES } from './states.js';

const optionalText = v.nullable(v.string());

const TermsSchema = v.object({
  memory: whole,
  tasks: whole,
  idleMs: whole,
  startMs: whole,
  drainMs: whole,
  graceMs: whole,
});

export const BrokerRecordSchema = v.object({
  ...DAEMON_FIELDS,
  /** Whether another tool started it. `name` is then that tool's. */
  adopted: v.boolean(),
  socket: v.string(),
  state: v.picklist(STATES),
  changedAt: whole,
  terms: TermsSchema,
  /** Whether the kernel enforces its caps. */
  grouped: v.boolean(),
  shutdown: optionalText,
  /** The request that started it or, for an adopted broker, the session. */
  starter: v.string(),
  holders: v.array(v.object({ session: v.string(), agent: IdentitySchema })),
  /** Its last holder has ended, so it stays only for the clients that it has. */
  abandoned: v.boolean(),
  /** The caller's `--version`, the ones that came before it, and the one that it is making way for. */
  edition: optionalText,
  replaced: v.array(v.string()),
  successor: optionalText,
  /** How many runs in a row have failed soon after their start. */
  failures: whole,
  /** `refused` if it never listened, so that those who waited for it are told. */
  failure: v.nullable(v.object({ at: whole, refused: v.boolean() })),
  /** The process that stands between an adopted broker and its clients. */
  relay: v.nullable(IdentitySchema),
});
export type BrokerRecord = v.InferOutput<typeof BrokerRecordSchema>;
