// A model machine for the real capacity participant and memory guard: their decisions, turns and signals. Only processes and helpers are modelled.

import { AUTO } from '../../../../src/base/config/memory-limit.js';
import { Gauge } from '../../../../src/engine/containment/gauge.js';
import { MemoryGuard } from '../../../../src/guards/memory/guard.js';
import type { Recall } from '../../../../src/guards/turns/history.js';
import { Capacity } from '../../../../src/guards/turns/participant.js';
import type { SeenCall, SharingSession } from '../../../../src/guards/turns/ports.js';

export const MIB = 1024 ** 2;
export const TOTAL = 3200 * MIB;
export const STEP_MS = 100;
/** The supervisor makes a pass this often while calls run, even if capacity asks for none. */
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

export interface ModelSession extends SharingSession {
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
  readonly #capacity: Capacity;
  readonly #guard: MemoryGuard;
  #lockHolder: ModelCall | undefined;
  #passedAt = 0;
  #serial = 0;

  /** With `others`, the limits are "auto", and the user's own programs hold that much of a machine of the size TOTAL. */
  constructor(
    private readonly maxWaitMs: number,
    private readonly others?: (now: number) => number,
  ) {
    const byPid = (pid: number) => this.all[pid - 1];
    const recall: Recall = {
      find(_, text) {
        const { isKnown, peak, workMs } = byPid(Number(text)).plan;
        return isKnown ? { peak, durationMs: workMs } : undefined;
      },
      largest: () => TOTAL,
      learn() {},
    };
    const source = {
      stat: (pid: number) => this.#process(byPid(pid)),
      proportionalMemory: (pid: number) => memoryOf(byPid(pid)),
      signal({ pid }, signal) {
        byPid(pid).isSuspended = signal === 'SIGSTOP';
        return 'sent';
      },
    };
    const host = {
      hasRunningCalls: () => this.live.length > 0,
      sessions: () => this.sessions,
      scene: () => ({ sessions: this.sessions, calls: this.live.map((call) => this.#see(call)), helpers: new Map() }),
      totalMemory: () => (others ? AUTO : TOTAL),
      memoryOf: ({ rss }) => rss,
      mayHoldSocket: () => false,
      machineMemory: () => this.machine,
      resumeLeftPaused() {},
    };
    const clock = { now: () => this.now, elapsed: () => this.now };
    this.#capacity = new Capacity(host, recall, { source, clock });
    const units = () =>
      this.live.map((call) => {
        const { id, processes, stop } = this.#see(call);
        return { id, processes, startedAt: call.arrivedAt, filesInMemory: 0, isGuarded: true, stopAtCap: stop };
      });
    const guarded = { activity: () => 'working', machine: () => this.machine, resident: () => this.used, units };
    this.#guard = new MemoryGuard(guarded, new Gauge(source, host.memoryOf), clock);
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
    const session: ModelSession = {
      id,
      tree: parent?.session.tree ?? id,
      workspace: 'w',
      treeMemory: this.others ? AUTO : 0.875 * TOTAL,
      grouped: false,
      parentCall: parent?.id,
      settings: () => ({ enabled: true, max_wait: this.maxWaitMs, share_cores: false }),
      lanes: lanes.map((plans) => ({ plans: [...plans] })),
    };
    this.sessions.push(session);
    return session;
  }

  /** Lets one step of time pass. True if the supervisor made a pass at the end of it. */
  step(): boolean {
    this.now += STEP_MS;
    for (const call of this.live) this.#work(call);
    for (const session of this.sessions) for (const lane of session.lanes) this.#makeNextCall(session, lane);
    this.sessions = this.sessions.filter((session) => !isDone(session));
    const isDue = [this.#capacity, this.#guard].some((one) => one.poll().urgency === 'now');
    if (!isDue && this.now - this.#passedAt < ROUTINE_PASS_MS) return false;
    this.#passedAt = this.now;
    this.#capacity.act();
    this.#guard.act();
    this.live = this.live.filter((call) => !isOver(call));
    return true;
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
    call.state = 'finished';
    this.#capacity.noteEnd(call.id);
  }

  #makeNextCall(session: ModelSession, lane: ModelSession['lanes'][number]): void {
    if (lane.current && !isOver(lane.current)) return;
    lane.current = undefined;
    const plan = lane.plans.shift();
    if (!plan) return;
    const pid = this.all.length + 1;
    const times = { arrivedAt: this.now, workedMs: 0, heldMs: 0 };
    const call: ModelCall = {
      id: `${session.id}.${pid}`,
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
    const start = () => {
      call.state = 'started';
    };
    const line = { isOpen: () => true, isAsking: () => call.state === 'asking', wait() {}, start, guardPause() {} };
    const command = { text: String(pid), parentCall: undefined, timeoutMs: undefined };
    if (!this.#capacity.announce(call.id, { session, command, line, asks: true })) start();
  }

  #process(call: ModelCall) {
    return { pid: call.pid, ppid: 0, start: 1, rss: memoryOf(call), cpuMs: call.workedMs, stopped: call.isSuspended };
  }

  #see(call: ModelCall): SeenCall {
    return {
      id: call.id,
      session: call.session,
      processes: call.state === 'started' ? [this.#process(call)] : [],
      cap: this.others ? AUTO : 0.75 * TOTAL,
      ageMs: this.now - call.arrivedAt,
      ending: { finished: 'succeeded', stopped: 'cut short' }[call.state],
      isStopping: false,
      introduce: () => ({}),
      freeze: () => false,
      notePause() {},
      show() {},
      log() {},
      stop() {
        call.state = 'stopped';
      },
    };
  }
}
