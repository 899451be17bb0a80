import * as v from 'valibot';
import { IdentitySchema } from '../client/messages/identity.js';
import { HIGHEST_MARK, LOWEST_MARK } from '../ownership/marks.js';

export const KEPT_RECORD_VERSION = 1;

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));

/** What it takes to weigh again whether somebody wants it. */
const weighing = {
  lingerMs: whole,
  servesWorkspace: v.boolean(),
  hookOf: v.nullable(v.string()),
};

/** Why it stays, and until when. Times are in milliseconds since 1970. */
const StaySchema = v.variant('kind', [
  /** Somebody asked for it, until they stop it or until a time. */
  v.object({ kind: v.literal('kept'), until: v.nullable(whole) }),
  /** The same, until its workspace's last session has ended. It waits for a first one if there was none. */
  v.object({ kind: v.literal('kept-for-workspace'), sawSession: v.boolean() }),
  /** Somebody wanted it when its session ended. `unwantedSince` is null for as long as somebody does. */
  v.object({ kind: v.literal('lingering'), unwantedSince: v.nullable(whole), ...weighing }),
  /** A hook started it near its session's end, and it has time to end by itself. */
  v.object({ kind: v.literal('finishing'), until: whole, ...weighing }),
  /** It is on the spare list, and Berth only lists it. */
  v.object({ kind: v.literal('spared') }),
]);
export type Stay = v.InferOutput<typeof StaySchema>;

export const KeptRecordSchema = v.object({
  version: v.literal(KEPT_RECORD_VERSION),
  realm: v.string(),
  /** Names its record, its group, and the tag that its processes inherit. */
  mark: v.pipe(whole, v.minValue(LOWEST_MARK), v.maxValue(HIGHEST_MARK)),
  /** Unique in its workspace. */
  name: v.string(),
  workspace: v.string(),
  /** The session that it would have ended with, if any. */
  session: v.nullable(v.string()),
  /** The harmless words only. */
  command: v.string(),
  /** The process that stands for it in listings. */
  process: IdentitySchema,
  /** Whether that process leads a kernel session that holds nothing but its own family. */
  detached: v.boolean(),
  /** Its processes that carry no mark of it. */
  known: v.array(IdentitySchema),
  /** No process that started before this can be one of its own. */
  since: whole,
  startedAt: whole,
  stay: StaySchema,
  /** Why it stays, in words; or, once it is `stopping`, why it must go. */
  reason: v.string(),
  state: v.picklist(['staying', 'stopping']),
  caps: v.nullable(v.object({ memory: whole, tasks: whole })),
  graceMs: whole,
  /** The file of Berth's that its output goes to. */
  output: v.nullable(v.string()),
  /** A variable that a command which `berth keep` started passes on. It finds the command's orphans where no tag does. */
  secret: v.optional(v.object({ name: v.string(), value: v.string() })),
  /** The id of the call that it was kept by, which goes on naming it. */
  call: v.optional(v.string()),
});
export type KeptRecord = v.InferOutput<typeof KeptRecordSchema>;
