import type { Claim } from '../../engine/claims.js';
import type { Breach } from '../../engine/containment/breach.js';
import { Gauge } from '../../engine/containment/gauge.js';
import { roomOf } from '../../engine/containment/memory-room.js';
import type { Participant, Wish } from '../../engine/engine.js';
import type { Clock } from '../../system/clock.js';
import type { MachineMemory, ProcessSource, Usage } from '../../system/types.js';
import { Clients } from './clients.js';
import { contendersOf, type Entry } from './contenders.js';
import { type Contender, type Decision, decide, isIn, lastResort, type Room } from './decide.js';
import { lightLimit } from './forecast.js';
import type { Recall } from './history.js';
import { lockingAmong } from './locks.js';
import type { Host, Scene, SeenCall, SharingSession } from './ports.js';
import { CEILING, roomsOf, type Share } from './rooms.js';
import { Turn, type TurnOptions } from './turn.js';
import { describeHold, describeStop, explainFullMachine } from './wording.js';

/** The time between passes: the least, while calls grow in a room that is nearly spoken for, and while calls are only held. */
const LOOK_MS = { least: 30, pressed: 100, holding: 500 } as const;
/** About the fastest that builds grow together, in bytes a millisecond. */
const FAST_GROWTH = 1024 ** 2;
const NEARLY_SPOKEN_FOR = 512 * 1024 ** 2;
/** How old a reading of the machine may be where it decides no hold. */
const MACHINE_FRESH_MS = 1000;
/** A call that has used this much CPU time counts as heavy where cores are shared out. */
const BUSY_CPU_MS = 1000;

export interface Machine {
  clock: Clock;
  source: Pick<ProcessSource, 'signal' | 'stat' | 'proportionalMemory' | 'servers' | 'lockHolders'>;
}

/**
 * Capacity's part in a pass: it learns what calls take, and makes them take turns. It must act before the sessions do,
 * so that at a full ceiling it can pick the youngest call before the caps pick the largest.
 */
export class Capacity implements Participant {
  /** While this is set, more calls may be about to be announced, and no pass is asked for. */
  isListening = false;
  readonly #turns = new Map<string, Turn>();
  readonly #gauge: Gauge;
  readonly #clients: Clients;
  /** From the last pass: what each tree holds, what its calls are expected to add, and whether one was stopped. */
  #shares: Share[] = [];
  #contenders: Contender[] = [];
  #entries = new Map<string, Entry>();
  #hasStopped = false;
  #reading: { machine: MachineMemory | undefined; held: number; at: number } | undefined;
  #dueAt: number | undefined;

  constructor(
    private readonly host: Host,
    private readonly history: Recall,
    private readonly machine: Machine,
  ) {
    this.#gauge = new Gauge(machine.source, (one) => host.memoryOf(one));
    this.#clients = new Clients(machine, (pid) => host.mayHoldSocket(pid));
  }

  claims(): Claim[] {
    return [];
  }

  poll(): Wish {
    if (this.#dueAt === undefined || this.isListening) return { urgency: 'none' };
    const pollInMs = this.#dueAt - this.machine.clock.elapsed();
    return pollInMs > 0 ? { urgency: 'working', pollInMs } : { urgency: 'now' };
  }

  /** Takes note of a call that its helper has announced. True if a pass is due now, to say whether it may run. */
  announce(id: string, options: Omit<TurnOptions, 'known'>): boolean {
    const { session, command } = options;
    const known = command && this.history.find(session.workspace, command.text);
    const isHeavy = !!known && known.peak >= this.#lightFor(session) && session.settings().enabled;
    this.#turns.get(id)?.resume();
    this.#turns.set(id, new Turn({ ...options, known, asks: options.asks && isHeavy }, this.machine));
    if (isHeavy) this.#lookWithin(0);
    // Calls that start together could fill a small room before a routine pass has seen them at all.
    else if (this.#turns.size > 1) this.#lookWithin(Math.max(LOOK_MS.least, this.#firstStep([session]) / FAST_GROWTH));
    return isHeavy;
  }

  /** Takes note that a call has returned. True if a pass is due now, because others may have been held for it. */
  noteEnd(id: string): boolean {
    if (this.#dueAt === undefined || !this.#contenders.some((call) => call.id === id && call.isHeavy)) return false;
    this.#lookWithin(0);
    return true;
  }

  /** Words a stop at a shared ceiling, whoever made it, if other heavy calls were to blame as much as this one. */
  explain(id: string, breach: Breach): string | undefined {
    const isShared = breach.kind === 'memory' && (breach.scope === 'tree' || breach.scope === 'total');
    return isShared && this.#turns.get(id)?.wasCrowded ? explainFullMachine(breach) : undefined;
  }

  /**
   * The watchdog reads a moment later than this does, and may find a ceiling passed that was not. It would stop the call
   * `id` for being the largest. True if a younger one is being stopped in its place.
   */
  makeRoom(id: string, { kind, scope, limit }: Breach): boolean {
    const largest = this.#contenders.find((call) => call.id === id);
    if (!largest?.mayStop || kind !== 'memory' || scope === 'call') return false;
    if (this.#hasStopped) return true;
    const tree = scope === 'tree' ? largest.tree : undefined;
    const room: Room = { scope, tree, limit, used: limit + 1, leaving: 0, isHard: false, ...CEILING };
    for (const victim of lastResort(room, this.#contenders, false)) this.#stop(victim, room);
    return this.#hasStopped;
  }

  /** How many calls are at heavy work just now. */
  get busyCalls(): number {
    const isBusy = ({ id, phase, isHeavy, willEnd }: Contender): boolean =>
      phase === 'running' && willEnd && (isHeavy || (this.#turns.get(id)?.progress.worked.cpuMs ?? 0) >= BUSY_CPU_MS);
    return this.#contenders.filter(isBusy).length;
  }

  /** Whether this session's calls must ask before they start. They need not while every session's heaviest would fit. */
  mustAsk(session: SharingSession): boolean {
    if (this.busyCalls > 0 && session.settings().share_cores) return true;
    if (this.history.largest(session.workspace) < this.#lightFor(session) || !session.settings().enabled) return false;
    const sessions = this.host.sessions();
    if (sessions.length < 2 && !this.#contenders.some(({ isHeavy }) => isHeavy)) return false;
    const demands = [
      ...this.#contenders,
      ...sessions.map(({ tree, workspace }) => ({ tree, need: this.history.largest(workspace) })),
    ];
    const demandOn = (room: Room): number =>
      demands.reduce((total, one) => total + (isIn(room, one) ? one.need : 0), 0);
    return this.#rooms([session], MACHINE_FRESH_MS).some((room) => room.used + demandOn(room) > 0.9 * room.limit);
  }

  act(): Usage | undefined {
    this.#dueAt = undefined;
    this.host.resumeLeftPaused();
    const scene = this.#turns.size > 0 || this.host.hasRunningCalls() ? this.host.scene() : undefined;
    const entries = this.#follow(scene?.calls ?? []);
    this.#entries = new Map(entries.map((entry) => [entry.call.id, entry]));
    this.#hasStopped = false;
    if (!scene || entries.length === 0) {
      [this.#shares, this.#contenders] = [[], []];
      this.#gauge.keepOnly(new Set());
      return undefined;
    }
    let decision = this.#weigh(scene, entries, (id, processes, light) => this.#gauge.measure(id, processes, light));
    if ([...decision.verdicts.values()].some(({ action }) => action === 'stop')) {
      // A stop must rest on exact readings.
      decision = this.#weigh(scene, entries, (_, processes) => this.#gauge.measureExactly(processes));
    }
    this.#carryOut(decision, entries);
    return { memory: this.#plan(decision, entries), tasks: Number.POSITIVE_INFINITY };
  }

  #lookWithin(ms: number): void {
    this.#dueAt = Math.min(this.#dueAt ?? Number.POSITIVE_INFINITY, this.machine.clock.elapsed() + ms);
  }

  /** How much calls may grow unwatched while none is heavy. */
  #firstStep(sessions: readonly SharingSession[]): number {
    return Math.min(...sessions.map((session) => this.#capacityFor(session))) / 16;
  }

  #lightFor(session: SharingSession): number {
    return lightLimit(this.#capacityFor(session));
  }

  /** The most that this session's calls could have, if they had it to themselves. */
  #capacityFor({ treeMemory }: SharingSession): number {
    const { machine, held } = this.#read(MACHINE_FRESH_MS);
    return Math.min(treeMemory, this.host.totalMemory(), machine ? held + roomOf(machine, held) : treeMemory);
  }

  #read(mostAgeMs: number): { machine: MachineMemory | undefined; held: number } {
    const at = this.machine.clock.elapsed();
    if (!this.#reading || at - this.#reading.at >= mostAgeMs) {
      const held = this.#shares.reduce((total, { memory }) => total + memory, 0);
      this.#reading = { machine: this.host.machineMemory(), held, at };
    }
    return this.#reading;
  }

  #rooms(sessions: readonly SharingSession[], mostAgeMs: number): Room[] {
    return roomsOf(sessions, this.#shares, { total: this.host.totalMemory(), machine: this.#read(mostAgeMs).machine });
  }

  /** Brings the turns in step with the calls, and learns from those that have returned. */
  #follow(calls: readonly SeenCall[]): Entry[] {
    const byId = new Map(calls.map((call) => [call.id, call]));
    for (const [id, turn] of this.#turns) {
      const call = byId.get(id);
      if (!call || call.ending || call.isStopping) turn.resume();
      if (call && !call.ending) continue;
      call?.show(undefined);
      this.#learn(turn, call);
      this.#turns.delete(id);
    }
    return calls
      .filter(({ ending }) => !ending)
      .map((call) => ({ call, turn: this.#turns.get(call.id) ?? this.#adopt(call) }));
  }

  #adopt(call: SeenCall): Turn {
    const { session } = call;
    const { command, line } = call.introduce();
    const known = command && this.history.find(session.workspace, command.text);
    const turn = new Turn({ session, command, known, line, asks: !!line?.isAsking(call) }, this.machine);
    this.#turns.set(call.id, turn);
    return turn;
  }

  /** Light commands are not stored, so that thousands of them cost no write and push out no heavy one. */
  #learn({ options: { session, command, known }, progress, phase, heldMs }: Turn, call: SeenCall | undefined): void {
    if (!command || phase === 'waiting' || (!known && progress.peak < this.#lightFor(session))) return;
    // A run that was cut short may have been far from its peak. Taken for known, it would be let in where it does not fit.
    if (!known && (call?.ending ?? 'cut short') === 'cut short') return;
    const durationMs = call ? Math.max(0, call.ageMs - heldMs) : progress.ranMs;
    this.history.learn(session.workspace, command.text, {
      peak: progress.peak,
      durationMs,
      isWhole: call?.ending === 'succeeded',
    });
  }

  #weigh(scene: Scene, entries: readonly Entry[], measure: Gauge['measure']): Decision {
    const inFront = entries.map(({ call, turn }): Share => {
      const { id, session, processes, isStopping } = call;
      const memory = measure(id, processes, this.#lightFor(session));
      turn.observe(call, memory);
      return { key: id, tree: session.tree, memory, isLeaving: isStopping || memory > call.cap };
    });
    const leaving = new Set(inFront.filter(({ isLeaving }) => isLeaving).map(({ key }) => key));
    const standing = entries.filter(({ call }) => !leaving.has(call.id));
    const contenders = contendersOf(scene.sessions, standing, (session) => this.#lightFor(session));
    const heavy = contenders.filter(({ isHeavy }) => isHeavy);
    this.#contenders = contenders;
    this.#shares = heavy.length > 0 ? [...inFront, ...this.#measureRest(scene, measure)] : inFront;
    this.#gauge.keepOnly(new Set(this.#shares.map(({ key }) => key)));
    // A heavy call alone is never held, so the machine need not be read for it.
    const rooms = heavy.length > 1 ? this.#rooms(scene.sessions, 0) : [];
    const decision = decide(contenders, rooms);
    if ([...decision.verdicts.values()].every(({ action }) => action === 'run')) return decision;
    // Sockets are dear to read, so they are read only once something is at stake.
    const serving = this.#clients.servingAmong(standing.map(({ call }) => call));
    const locking = lockingAmong(standing, contenders, this.machine.source);
    const exempt = (one: Contender): Contender => {
      if (serving.has(one.id)) return { ...one, mayHold: false, mayStop: false, willEnd: false };
      return locking.has(one.id) ? { ...one, mayHold: false } : one;
    };
    return decide(contenders.map(exempt), rooms);
  }

  /** What calls have left running, and the agents' helpers. */
  #measureRest({ calls, helpers }: Scene, measure: Gauge['measure']): Share[] {
    const ofHelpers = [...helpers].map(([session, processes]) => ({
      id: session.id,
      session,
      processes,
      isStopping: false,
    }));
    return [...calls.filter(({ ending }) => ending), ...ofHelpers].map(({ id, session, processes, isStopping }) => ({
      key: id,
      tree: session.tree,
      memory: measure(id, processes, this.#lightFor(session) / 4),
      isLeaving: isStopping,
    }));
  }

  #carryOut({ verdicts }: Decision, entries: readonly Entry[]): void {
    const heavy = [...verdicts.keys()].filter(({ isHeavy, phase }) => isHeavy && phase !== 'waiting');
    const judged = new Set([...verdicts.keys()].map(({ id }) => id));
    for (const { call, turn } of entries) if (!judged.has(call.id)) turn.resume();
    for (const [contender, verdict] of verdicts) {
      const { call, turn } = this.#entries.get(contender.id) as Entry;
      // A call that the kernel has just killed is no longer heavy, and must keep what was true of it before.
      if (contender.isHeavy) turn.wasCrowded = contender.mayStop && heavy.some((other) => other !== contender);
      if (verdict.action === 'hold') turn.hold(call, describeHold(contender, verdict));
      else if (verdict.action === 'run') {
        if (turn.phase === 'waiting' && contender.isHeavy) this.#sendToBack(call.session, turn);
        turn.run(call);
      } else this.#stop(contender, verdict.room);
    }
  }

  #stop({ id, memory }: Contender, room: Room): void {
    const breach: Breach = { kind: 'memory', scope: room.scope, limit: room.limit, peak: memory };
    this.#entries.get(id)?.call.stop(breach, { reason: describeStop(room), explanation: explainFullMachine(breach) });
    this.#hasStopped = true;
  }

  /** A session that has had its turn queues again behind the others. */
  #sendToBack({ id }: SharingSession, admitted: Turn): void {
    for (const turn of this.#turns.values()) {
      const isBehind = turn.phase === 'waiting' && turn.options.session.id === id && turn.since >= admitted.since;
      if (isBehind && turn !== admitted) turn.since = this.machine.clock.elapsed();
    }
  }

  /** Sets the time of the next look, and returns how much the machine's use may grow before one is due anyway. */
  #plan({ slack }: Decision, entries: readonly Entry[]): number {
    const isGrowing = this.#contenders.some(
      ({ id, need, speed }) => need + speed > 0 && this.#turns.get(id)?.phase === 'running',
    );
    const held = entries.filter(({ turn }) => turn.isHeld);
    const isPressed = isGrowing && slack < NEARLY_SPOKEN_FOR;
    if (isPressed || held.length > 0) {
      const budgets = held.map(({ turn }) => Math.max(LOOK_MS.pressed, turn.budgetMs));
      this.#lookWithin(Math.min(isPressed ? LOOK_MS.pressed : LOOK_MS.holding, ...budgets));
    }
    // A server that sits idle for hours must not keep the supervisor on the alert.
    const active = this.#contenders.filter(({ willEnd }) => willEnd);
    if (active.length === 0) return Number.POSITIVE_INFINITY;
    const light = Math.min(...entries.map(({ call }) => this.#lightFor(call.session)));
    const firstStep = this.#firstStep(entries.map(({ call }) => call.session));
    // A heavy call is sampled as it grows, so that its peak is learned. One that is alone has no race to be seen in.
    const steps = active.filter(({ isHeavy }) => isHeavy).map(({ memory }) => memory / 8);
    if (entries.length === 1) return Math.max(firstStep, ...steps.map((step) => 2 * step));
    return Math.max(light, Math.min(firstStep, slack / 4, ...steps));
  }
}
