import * as v from 'valibot';
import { IdentitySchema } from '../../base/protocol/messages/identity.js';
import { HIGHEST_MARK, LOWEST_MARK } from '../../engine/marks.js';
import { STATES } from './lifecycle.js';

export const RECORD_VERSION = 1;

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));
const optionalText = v.nullable(v.string());

const TermsSchema = v.object({
  memory: whole,
  tasks: whole,
  idleMs: whole,
  startMs: whole,
  drainMs: whole,
  graceMs: whole,
});
export type Terms = v.InferOutput<typeof TermsSchema>;

export const BrokerRecordSchema = v.object({
  version: v.literal(RECORD_VERSION),
  realm: v.string(),
  /** Names this one run of the broker: its record, its cgroup, and the tag that its processes inherit. */
  mark: v.pipe(whole, v.minValue(LOWEST_MARK), v.maxValue(HIGHEST_MARK)),
  name: v.string(),
  workspace: v.string(),
  /** Whether another tool started it. `name` is then its adapter's. */
  adopted: v.boolean(),
  process: IdentitySchema,
  /** No process that started before this can be one of its own. */
  since: whole,
  socket: v.string(),
  command: v.string(),
  startedAt: whole,
  state: v.picklist(STATES),
  changedAt: whole,
  reason: v.string(),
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
