import * as v from 'valibot';
import { CLEANUP_SETTINGS, SpareEntrySchema } from '../base/config/sections/cleanup.js';
import { EnvRecordSchema } from '../base/protocol/messages/env-record.js';
import { IdentitySchema } from '../base/protocol/messages/identity.js';
import { CapsSchema } from '../base/protocol/messages/session-requests.js';
import { STATES } from './life/states.js';
import { PortGrantSchema } from './ports/variables.js';

export const LEDGER_VERSION = 1;

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));
const positive = v.pipe(whole, v.minValue(1));
const SessionIdSchema = v.pipe(v.string(), v.regex(/^[0-9a-z]{7}$/));

export const SessionRecordSchema = v.object({
  version: v.literal(LEDGER_VERSION),
  /** The boot and pid namespace in which the identities below mean something. */
  realm: v.string(),
  id: SessionIdSchema,
  /** The id of the tree's root session. */
  tree: SessionIdSchema,
  /** The session that this one ends with, and the call of it that started this one. */
  parent: v.nullable(v.object({ session: SessionIdSchema, call: whole })),
  state: v.picklist(STATES),
  /** When the state last changed, and why if it is `stopping`. */
  changedAt: whole,
  reason: v.string(),
  /** The adapter's name. */
  kind: v.string(),
  /** What `berth run --name` called it. */
  name: v.optional(v.string()),
  /** While `starting`, this is still the launcher. */
  agent: IdentitySchema,
  launcher: v.nullable(IdentitySchema),
  /** The process that `berth run` started, where that turned out only to start the real agent. */
  starter: v.nullable(IdentitySchema),
  since: whole,
  startedAt: whole,
  command: v.string(),
  cwd: v.string(),
  workspace: v.string(),
  caps: CapsSchema,
  /** The caps that were given as flags, which nested sessions inherit. */
  flags: v.partial(CapsSchema),
  /** Those of them that were given to this very session, and not to one above it. */
  ownFlags: v.optional(v.array(v.string())),
  /** The config file that its limits were last taken from, as `stampOf` gives it. */
  configStamp: v.optional(v.string()),
  /** The caps of the calls that had started by `until`, when `caps` last changed. */
  earlierCaps: v.optional(
    v.array(v.object({ call: whole, until: v.number(), callMemory: positive, callTasks: positive })),
  ),
  maxDepth: positive,
  maxAgents: positive,
  graceMs: whole,
  /** The first release wrote none of the next three. */
  lingerMs: v.optional(whole, CLEANUP_SETTINGS.linger.fallback),
  finishMs: v.optional(whole, CLEANUP_SETTINGS.finish.fallback),
  /** The user asked for it to be stopped, so nothing of it lingers. */
  onRequest: v.optional(v.boolean(), false),
  /** It was started with `--no-linger`, or is nested in a session that was. */
  noLinger: v.optional(v.boolean()),
  tagged: v.boolean(),
  /** Whether the kernel enforces its caps. */
  grouped: v.boolean(),
  gates: v.array(v.string()),
  spare: v.array(SpareEntrySchema),
  /** Without a tag, `call` is whose marker it still passes on, and `after` the last start before that call returned. */
  kept: v.array(
    v.object({
      ...IdentitySchema.entries,
      why: v.optional(v.string()),
      call: v.optional(whole),
      after: v.optional(whole),
    }),
  ),
  known: v.array(v.object({ ...IdentitySchema.entries, call: whole })),
  /** What the agent's hooks have said, such as its conversation id. */
  notes: v.record(v.string(), v.string()),
  env: v.optional(EnvRecordSchema),
  /** Absent if no refresh may reach the session. The names are those of `--without`, and those given to a refresh. */
  envTerms: v.optional(v.object({ without: v.array(v.string()), taken: v.array(v.string()) })),
  ports: v.optional(PortGrantSchema),
});
export type SessionRecord = v.InferOutput<typeof SessionRecordSchema>;
