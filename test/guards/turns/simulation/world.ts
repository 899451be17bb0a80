// A model machine for the real guards, with their snapshots, holds and signals. Only processes, helpers and sessions are modelled.

import { AUTO } from '../../../../src/base/config/memory-limit.js';
import { emptyConfig } from '../../../../src/base/config/parse.js';
import { UNLIMITED } from '../../../../src/engine/containment/breach.js';
import type { Recall } from '../../../../src/guards/turns/history.js';
import { noteEnd, noteStart } from '../../../../src/supervisor/guarding/calls.js';
import { Guards } from '../../../../src/supervisor/guarding/guards.js';

export const MIB = 1024 ** 2;
export const TOTAL = 3200 * MIB;
export const STEP_MS = 100;
/** The supervisor makes a pass this often while calls run, even if no guard asks for none. */
const ROUTINE_PASS_MS = 500;

/** A command grows evenly over the first half of its work. Halfway it may start an agent, and ends only after that. */
export interface Plan {
  peak: number;
  workMs: number;
  isKnown: boolean;
  /** The lanes of the nested agent. */
  nested?: Plan[][];
  /** It takes the one lock when it starts, or waits idly until it can, as builds that share a cache do. */
  locks?: boolean;
}

export interface ModelCall {
  id: string;
  pid: number;
  plan: Plan;
  session: ModelSession;
  state: 'asking' | 'started' | 'finished' | 'stopped';
  isSuspended: boolean;
  arrivedAt: number;
  workedMs: number;
  heldMs: number;
  child?: ModelSession;
}

export interface ModelSession {
  record;
  calls;
  /** Each lane makes its calls one after another, and the lanes run side by side. */
  lanes: { plans: Plan[]; current?: ModelCall }[];
}

export const memoryOf = ({ state, plan, workedMs }: ModelCall) =>
  state === 'started' ? plan.peak * Math.min(1, (2 * workedMs) / plan.workMs) : 0;
export const isOver = ({ state }: ModelCall) => state === 'finished' || state === 'stopped';
export const isHeld = (call: ModelCall) => call.state === 'asking' || (call.isSuspended && !isOver(call));
const isDone = ({ lanes }: ModelSession) => lanes.every(({ plans, current }) => plans.length === 0 && !current);

export class World {
  now = 0;
  /** When some command last got on with its work. */
  progressedAt = 0;
  sessions: ModelSession[] = [];
  readonly all: ModelCall[] = [];
  live: ModelCall[] = [];
  readonly #guards: Guards;
  readonly #engine;
  /** With those that have ended since the last pass. */
  #recorded: ModelSession[] = [];
  #lockHolder: ModelCall | undefined;
  #passedAt = 0;
  #serial = 0;

  /** With `others`, the limits are "auto", and the user's own programs hold that much of a machine of the size TOTAL. */
  constructor(
    maxWaitMs: number,
    private readonly others?: (now: number) => number,
  ) {
    const byPid = (pid: number) => this.all[pid - 1];
    const recall: Recall = {
      find(_, text) {
        const { isKnown, peak, workMs } = byPid(Number(text)).plan;
        return isKnown ? { peak, durationMs: workMs } : undefined;
      },
      largest: () => TOTAL,
      widest: () => 0,
      learn() {},
    };
    const source = {
      stat: (pid: number) => this.#process(byPid(pid)),
      proportionalMemory: (pid: number) => memoryOf(byPid(pid)),
      anonymousMemory: ({ rss }) => rss,
      mayHoldSocket: () => false,
      coreCount: () => 4,
      servers: () => new Map(),
      machineMemory: () => this.machine,
      disks: { mounts: () => [] },
      signal({ pid }, signal) {
        byPid(pid).isSuspended = signal === 'SIGSTOP';
        return 'sent';
      },
    };
    const clock = { now: () => this.now, elapsed: () => this.now };
    const enforcer = { isStopping: () => false, isStoppingAtLimit: () => false };
    this.#engine = { source, clock, enforcer, pollIn() {} };
    const recorded = () => this.#recorded;
    const store = {
      get all() {
        return recorded();
      },
      get: (id: string) => recorded().find(({ record }) => record.id === id),
    };
    const inspection = { accounts: new Map(), findings: [], headroom: UNLIMITED };
    const containment = { inspect: () => inspection, enclosure() {} };
    const parts = { engine: this.#engine, store, kept: { all: [] }, containment, state: '/nowhere', log() {} };
    const shared = { sharing: { max_wait: maxWaitMs }, limits: { total_memory: others ? AUTO : TOTAL } };
    const config = { ...emptyConfig(), shared };
    this.#guards = new Guards(parts, { config: () => config, history: recall, alerts: { replace: () => [] } });
  }

  get used(): number {
    return this.live.reduce((total, call) => total + memoryOf(call), 0);
  }

  get machine() {
    if (!this.others) return undefined;
    return { total: TOTAL, available: TOTAL - this.others(this.now) - this.used, swapFree: 0, swapUsed: 0 };
  }

  open(lanes: Plan[][], parent?: ModelCall): ModelSession {
    const id = `s${this.#serial++}`;
    const caps = this.others
      ? { callMemory: AUTO, treeMemory: AUTO }
      : { callMemory: 0.75 * TOTAL, treeMemory: 0.875 * TOTAL };
    const above = parent && { session: parent.session.record.id, call: parent.pid };
    const tree = parent?.session.record.tree ?? id;
    const all = new Map();
    const session: ModelSession = {
      record: { id, tree, workspace: 'w', state: 'running', agent: { pid: 0 }, caps, grouped: false, parent: above },
      calls: { all, find: (number) => all.get(number), notePause() {}, recordBreach() {} },
      profile: {},
      lanes: lanes.map((plans) => ({ plans: [...plans] })),
    };
    this.sessions.push(session);
    this.#recorded.push(session);
    return session;
  }

  /** Lets one step of time pass. True if the supervisor made a pass at the end of it. */
  step(): boolean {
    this.now += STEP_MS;
    for (const call of this.live) this.#work(call);
    for (const session of this.sessions) for (const lane of session.lanes) this.#makeNextCall(session, lane);
    this.sessions = this.sessions.filter((session) => !isDone(session));
    if (this.#guards.poll().urgency !== 'now' && this.now - this.#passedAt < ROUTINE_PASS_MS) return false;
    this.#passedAt = this.now;
    const membersOf = (id: string) =>
      this.live
        .filter(({ session, state }) => session.record.id === id && state === 'started')
        .map((call) => ({ process: this.#process(call), call: call.pid }));
    const { stops } = this.#guards.guard({ table: new Map(), judgement: { membersOf } });
    for (const { target } of stops) this.#end(this.all[target.owner.call - 1], 'stopped');
    for (const call of this.live.filter(isOver)) call.session.calls.all.delete(call.pid);
    this.live = this.live.filter((call) => !isOver(call));
    this.#recorded = [...this.sessions];
    return true;
  }

  #end(call: ModelCall, state: 'finished' | 'stopped'): void {
    call.state = state;
    const ending = { wrapper: undefined, status: state === 'finished' ? 0 : 143, endedAt: this.now };
    Object.assign(call.session.calls.all.get(call.pid), ending);
  }

  #work(call: ModelCall): void {
    const { plan } = call;
    if (isHeld(call)) call.heldMs += STEP_MS;
    if (isHeld(call) || isOver(call)) return;
    if (plan.locks && (!this.#lockHolder || isOver(this.#lockHolder))) this.#lockHolder = call;
    if (plan.locks && this.#lockHolder !== call) return;
    if (plan.nested && call.workedMs >= plan.workMs / 2) call.child ??= this.open(plan.nested, call);
    if (call.child && !isDone(call.child)) return;
    call.workedMs += STEP_MS;
    this.progressedAt = this.now;
    if (call.workedMs < plan.workMs) return;
    this.#end(call, 'finished');
    noteEnd(this.#guards, this.#engine, call.id);
  }

  #makeNextCall(session: ModelSession, lane: ModelSession['lanes'][number]): void {
    if (lane.current && !isOver(lane.current)) return;
    lane.current = undefined;
    const plan = lane.plans.shift();
    if (!plan) return;
    const pid = this.all.length + 1;
    const times = { arrivedAt: this.now, workedMs: 0, heldMs: 0 };
    const call: ModelCall = {
      id: `${session.record.id}.${pid}`,
      pid,
      plan,
      session,
      state: 'asking',
      isSuspended: false,
      ...times,
    };
    lane.current = call;
    this.all.push(call);
    this.live.push(call);
    session.calls.all.set(pid, { number: pid, startedAt: this.now, wrapper: { pid: -pid, start: 1 } });
    const start = () => {
      call.state = 'started';
    };
    const line = { isOpen: () => true, isAsking: () => call.state === 'asking', wait() {}, start, guardPause() {} };
    const command = this.#guards.queue.commandOf(session, { argv: [String(pid)], env: {} });
    if (!noteStart(this.#guards, this.#engine, session, pid, { command, line, isAsking: true })) start();
  }

  #process(call: ModelCall) {
    const { pid, workedMs, isSuspended } = call;
    return { pid, ppid: 0, start: 1, argv: [], rss: memoryOf(call), cpuMs: workedMs, stopped: isSuspended };
  }
}
