import * as v from 'valibot';
import { IdentitySchema } from '../../base/protocol/messages/identity.js';
import { DAEMON_FIELDS, whole } from '../record.js';

/** What has been observed of a leftover since its session ended. */
const HistorySchema = v.object({
  endedAt: whole,
  finishMs: whole,
  /** It has a kernel session of its own, as under `setsid` or as a daemon, or else it runs under `nohup`. */
  detached: v.nullable(v.picklist(['session', 'nohup'])),
  /** A hook of the agent's or of git's began it lately. */
  isHooksWork: v.boolean(),
  server: v.nullable(v.picklist(['tcp', 'unix'])),
  /** As `repositoryOf` gave it while its work tree was still there. */
  repository: v.nullable(v.string()),
  usedAt: v.nullable(whole),
  /** Somebody has connected to it since the session's end. */
  isReturnedTo: v.boolean(),
  workedAt: v.nullable(whole),
});
export type History = v.InferOutput<typeof HistorySchema>;

const leftover = {
  lingerMs: whole,
  /** False for an MCP server, whose port is of no use to another session. */
  servesWorkspace: v.boolean(),
  /** The agent whose hook started it, if one did. */
  hookOf: v.nullable(v.string()),
  /** A record may lack this, and `historyOf` then makes one. */
  history: v.optional(HistorySchema),
};

/** Why it stays, and until when. Times are in milliseconds since 1970. */
const StaySchema = v.variant('kind', [
  /** Somebody asked for it, until they stop it or until a time. */
  v.object({ kind: v.literal('kept'), until: v.nullable(whole) }),
  /** The same, until its workspace's last session has ended. It waits for a first one if there was none. */
  v.object({ kind: v.literal('kept-for-workspace'), sawSession: v.boolean() }),
  /** It is in use or at work. `unwantedSince` stands only in a record with no history. */
  v.object({
    kind: v.literal('lingering'),
    until: v.optional(v.nullable(whole)),
    unwantedSince: v.optional(v.nullable(whole)),
    ...leftover,
  }),
  /** It has a fixed time to end by itself. */
  v.object({ kind: v.literal('finishing'), until: whole, ...leftover }),
  /** It is on the spare list or stands for something of the user's, and Berth only lists it. */
  v.object({ kind: v.literal('spared') }),
]);
export type Stay = v.InferOutput<typeof StaySchema>;
export type LeftoverStay = Extract<Stay, { kind: 'lingering' | 'finishing' }>;
export type LeftoverTerms = Pick<LeftoverStay, 'lingerMs' | 'servesWorkspace' | 'hookOf'>;

/** What a server hands on to the one that takes its place. */
export const StandingSchema = v.object({ name: v.optional(v.string()), stay: StaySchema, reason: v.string() });
export type Standing = v.InferOutput<typeof StandingSchema>;

/** Whether it stays without anybody having asked for that. */
export function isLeftover(stay: Stay): stay is LeftoverStay {
  return stay.kind === 'lingering' || stay.kind === 'finishing';
}

export function isKeptOnRequest({ kind }: Stay): boolean {
  return kind === 'kept' || kind === 'kept-for-workspace';
}

/** When its time is up, if nothing changes before then. */
export function deadlineOf(stay: Stay): number | undefined {
  return ('until' in stay && stay.until) || undefined;
}

/** A record with no history is of a server in use or of a hook's work, and keeps the time that it had left. */
export function historyOf(stay: LeftoverStay, now: number): History {
  if (stay.history) return stay.history;
  const blank = { endedAt: now, detached: null, repository: null, isReturnedTo: false, workedAt: null };
  return stay.kind === 'lingering'
    ? { ...blank, finishMs: 0, isHooksWork: false, server: 'unix', usedAt: stay.unwantedSince ?? now }
    : { ...blank, finishMs: Math.max(0, stay.until - now), isHooksWork: true, server: null, usedAt: null };
}

export const KeptRecordSchema = v.object({
  ...DAEMON_FIELDS,
  /** The session that it would have ended with, if any. */
  session: v.nullable(v.string()),
  /** Whether `process` leads a kernel session that holds nothing but its own family. */
  detached: v.boolean(),
  /** Its processes that carry no mark of it. */
  known: v.array(IdentitySchema),
  stay: StaySchema,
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
