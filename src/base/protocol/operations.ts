// The protocol's one map of operations. Clients import only its types, so that no validation code is in their bundles.

import * as v from 'valibot';
import { BrokerSelectorSchema, EnsureRequestSchema } from './messages/broker-requests.js';
import type { BrokerInfo, Ensured, StoppedBroker } from './messages/brokers.js';
import type { EnvReport } from './messages/env-report.js';
import { CommandSchema, HookSchema, LaunchSchema, StartedSchema } from './messages/helper-requests.js';
import { IdentitySchema } from './messages/identity.js';
import type { KeptUnderName, Reservation, Stopped } from './messages/kept.js';
import {
  KeepAllSchema,
  KeepSchema,
  KeptStartedSchema,
  KeptTargetSchema,
  PortRequestSchema,
  type Recipe,
  ReserveSchema,
} from './messages/kept-requests.js';
import type { SessionLimits } from './messages/limits.js';
import type { Listing } from './messages/listing.js';
import type { Deliveries, Reach } from './messages/reach.js';
import type { SessionTotals } from './messages/report.js';
import {
  CapsSchema,
  EnvQuerySchema,
  JoinSchema,
  LateOpenSchema,
  OpenSchema,
  PlaceSchema,
} from './messages/session-requests.js';
import type { EnvChanges, Joined, Kept, Named, Opened, Report } from './messages/sessions.js';
import type { SupervisorStatus } from './protocol.js';

interface Operation<Schema, Reply> {
  takes: Schema;
  /** Never set. It only carries the type. */
  reply?: { value: Reply };
}

function takes<Schema extends v.GenericSchema>(schema: Schema): { gives<Reply>(): Operation<Schema, Reply> } {
  return { gives: <Reply>(): Operation<Schema, Reply> => ({ takes: schema }) };
}

const nothing = v.unknown();
const strings = v.array(v.string());
const pids = v.array(v.pipe(v.number(), v.integer()));
const id = v.pipe(v.string(), v.maxLength(4096));
const count = v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)));
/** What a launcher learned by waiting for its agent. The signal is a number. */
const agentExit = { status: count, signal: count, cpuMs: count, peakMemory: count };

export const OPERATIONS = {
  'daemon.status': takes(nothing).gives<SupervisorStatus>(),
  'daemon.stop': takes(nothing).gives<boolean>(),
  'daemon.recover': takes(nothing).gives<null>(),

  /** From the helper as a launcher. They do the work of `session.open`, `session.started` and `session.finish`. */
  'launch.open': takes(LaunchSchema).gives<string>(),
  /** What a program printed that the supervisor had the launcher run. */
  'launch.output': takes(v.object({ output: v.string() })).gives<string>(),
  'launch.started': takes(StartedSchema).gives<string>(),
  'launch.finish': takes(v.object({ session: id, ...agentExit })).gives<string>(),
  /** An answer without `output` leaves the hook to a Node of its own. */
  'hook.run': takes(HookSchema).gives<string>(),
  /** From a stand-in for docker or podman: the arguments for the real program. */
  'containers.command': takes(CommandSchema).gives<string>(),

  'session.open': takes(OpenSchema).gives<Opened>(),
  /** For a launcher whose agent runs already, with the session's id among its variables. It may be sent again. */
  'session.open-late': takes(LateOpenSchema).gives<Joined>(),
  'session.started': takes(v.object({ id, agent: IdentitySchema })).gives<boolean>(),
  /** Answers once the clean-up is over. It decides nothing: only the agent's death ends a session. */
  'session.finish': takes(v.object({ id, ...agentExit })).gives<Report | null>(),
  'session.join': takes(JoinSchema).gives<Joined>(),
  /** The login environment for an agent that `berth run` did not start. The session is the caller's, if any. */
  'session.environment': takes(PlaceSchema).gives<EnvChanges>(),
  /** What to tell the session's model, if anything. `resumed` is for a launcher, which can't name the conversation. */
  'session.note': takes(
    v.object({
      id,
      conversation: v.optional(v.pipe(v.string(), v.regex(/^[\w-]{1,128}$/))),
      resumed: v.optional(v.boolean(), false),
    }),
  ).gives<string | null>(),

  'session.list': takes(nothing).gives<Listing>(),
  /** Of the running sessions, and of the last ones that ended. */
  'session.totals': takes(nothing).gives<SessionTotals[]>(),
  /** `timeoutMs` is the time limit that the session has reached, if that is the cause. */
  'session.stop': takes(v.object({ id, timeoutMs: count })).gives<{ id: string; stopped: Named[] }>(),
  /** Changes a running session's flags. With none, it only reports. */
  'session.limit': takes(v.object({ id, flags: v.partial(CapsSchema) })).gives<SessionLimits>(),
  /** The records of a supervisor that has lost its lock. */
  'session.inherit': takes(v.object({ records: v.array(v.unknown()) })).gives<null>(),

  /** From a call helper that finds the config changed. It answers once the session's settings are up to date. */
  'call.settings': takes(v.object({ session: id })).gives<null>(),
  /** From the call helper. Both give fields for it. */
  /** `patience` is how long the helper awaits the answer, and `outer` the number of the call that it was started in. */
  'call.start': takes(
    v.object({
      session: id,
      call: v.number(),
      argv: strings,
      env: strings,
      patience: v.optional(v.string()),
      outer: v.optional(v.string()),
    }),
  ).gives<string>(),
  /** `populated` is the cgroup's own word for it, if there is one. The command comes again if its start went unanswered. */
  'call.end': takes(
    v.object({
      session: id,
      call: v.number(),
      cap: v.string(),
      populated: v.string(),
      argv: v.optional(strings),
      env: v.optional(strings),
    }),
  ).gives<string>(),
  /** Who keeps a call's output open after its shell has exited. `copier` is the process that reads that output. */
  'call.holder': takes(v.object({ session: id, copier: v.number() })).gives<string>(),

  /** Which of these processes the caller may signal by name. Null if nothing limits it, as outside a call. */
  'reach.judge': takes(v.object({ realm: id, pids })).gives<Reach | null>(),
  /** Signals those of them that it may, for a call that the kernel keeps from doing so. */
  'reach.signal': takes(v.object({ realm: id, pids, signal: id })).gives<Deliveries | null>(),

  'env.get': takes(EnvQuerySchema).gives<EnvChanges>(),
  'env.report': takes(EnvQuerySchema).gives<EnvReport>(),
  'env.refresh': takes(EnvQuerySchema).gives<EnvReport>(),

  /** Null if the broker is not ready yet. The caller then asks again. */
  'broker.ensure': takes(EnsureRequestSchema).gives<Ensured | null>(),
  'broker.list': takes(nothing).gives<BrokerInfo[]>(),
  'broker.stop': takes(BrokerSelectorSchema).gives<StoppedBroker[]>(),

  /** Frees the caller and makes it stand for a new entry, so that the command it starts next is born the entry's. */
  'kept.reserve': takes(ReserveSchema).gives<Reservation>(),
  'kept.started': takes(KeptStartedSchema).gives<null>(),
  /** What a restart is to run. It is refused if that would move the command into or out of a sandbox. */
  'kept.recipe': takes(KeptTargetSchema).gives<{ name: string; workspace: string; pid: number; recipe: Recipe }>(),
  /** The first of a workspace's ports. */
  'kept.port': takes(PortRequestSchema).gives<number>(),
  /** The answer has no name if the target needs no entry: it is no session's, or is a nested agent. */
  'kept.keep': takes(KeepSchema).gives<Kept | KeptUnderName>(),
  /** The same for several targets, with the answers in their order. A refusal of one keeps none. */
  'kept.keep-all': takes(KeepAllSchema).gives<(Kept | KeptUnderName)[]>(),
  /** Null if the target is no port and names nothing kept. It may then be a session or a call. */
  'kept.stop': takes(KeptTargetSchema).gives<Stopped | null>(),
  /** Takes a kept process that has ended off the list, by its exact name and workspace. It signals nothing. */
  'kept.clear': takes(KeptTargetSchema).gives<Stopped>(),
};

export type OperationName = keyof typeof OPERATIONS;
/** What a client sends. */
export type Params<Name extends OperationName> = v.InferInput<(typeof OPERATIONS)[Name]['takes']>;
/** The same once it has been checked, with its defaults filled in. */
export type Checked<Name extends OperationName> = v.InferOutput<(typeof OPERATIONS)[Name]['takes']>;
export type Result<Name extends OperationName> = NonNullable<(typeof OPERATIONS)[Name]['reply']>['value'];
