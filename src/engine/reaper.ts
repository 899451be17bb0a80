// Every signal that Berth sends in order to end something is sent from this file.

import type { ChildProcess } from 'node:child_process';
import { trace } from '../base/log/trace.js';
import type { Clock } from '../system/clock.js';
import type { Processes } from '../system/interface/processes.js';
import { identityKey } from '../system/processes.js';
import type { ProcessSource } from '../system/source.js';
import type { Delivery, Identity } from '../system/types.js';
import type { Survey } from './census.js';
import { cutShort } from './cut-short.js';
import { Escalation, type Step } from './escalation.js';
import type { Condemned } from './judge.js';
import { callOf, includes, type Owner, ownerKey, sessionOf } from './owner.js';
import { oldestFirst, type ProcessInfo, parentIn } from './table.js';
import { WriteWatch } from './write-watch.js';

/** A fork storm must not fill the log. */
const MOST_DESCRIBED = 25;
/** After this many passes that find nothing in an occupied group, what it holds is too quick for a scan. */
const MOST_EMPTY_PASSES = 10;

/** The kernel's group around an owner's processes. */
export interface Enclosure {
  isOccupied(): boolean;
  killAll(): void;
  /** Pauses or resumes all in it, unseen by them. False if the kernel refused. */
  freeze?(frozen: boolean): boolean;
}

export interface Outcome {
  /** `command` is absent beyond the first few. */
  stopped: { process: ProcessInfo; signal: 'TERM' | 'KILL'; command?: string }[];
  survivors: { process: ProcessInfo; cause: 'denied' | 'unresponsive'; command?: string }[];
}

export interface StopTerms {
  owner: Owner;
  graceMs: number;
  /** Picks the processes that get KILL at once, because TERM would make them do harm. */
  mustNotGetTerm?(target: ProcessInfo): boolean;
  /** Limits the stop to these processes of the owner, and what they start outside any other call. */
  only?: readonly Identity[];
  enclosure?: Enclosure;
  /**
   * Lets a process that is writing files put off KILL, while it holds no more bytes than this. Without it, KILL comes
   * after the grace period whatever the processes are doing.
   */
  maySaveWithin?: number;
  /** Called before a process's first signal, while it can still be read. */
  describe?(target: ProcessInfo): string;
  /** While this is true the stop goes on, even with nothing left to signal. */
  mustWait?(): boolean;
}

export interface Order extends StopTerms {
  /** Set where a limit has fired. No later step of the work may run, and the order overtakes a gentler one. */
  atLimit: boolean;
  /** Set where TERM has been sent already, or where the kernel has begun to kill the owner's processes. */
  skipsTerm?: boolean;
  /** Called at once if the order begins a stop, and not if one that is as harsh is under way. */
  onBegin(): void;
  /** Called once if a save puts off KILL. */
  onPutOff(pid: number, command: string): void;
  /** Called once, within the pass that finds nothing left. */
  onDone(outcome: Outcome): void;
}

interface Stop {
  order: Order;
  only: Set<string> | undefined;
  /** Absent until a fresh reading lets the stop begin. */
  escalation?: Escalation;
  writeWatch?: WriteWatch;
  wasPutOff?: boolean;
  commands: Map<string, string>;
  /** Whether the last pass found nothing to signal, and how many thorough passes in a row have. */
  looksDone?: boolean;
  emptyPasses: number;
  waiting: ((outcome: Outcome) => void)[];
}

/** Ends one process that Berth itself started, such as a relay or a supervisor. Its record is the proof of ownership. */
export function killOwnProcess(source: Processes, target: Identity): Delivery {
  return source.signal(target, 'SIGKILL');
}

/** The same for a child that has not been waited for, whose pid therefore can't have passed to anyone else. */
export function killOwnChild(child: ChildProcess | undefined): void {
  child?.kill('SIGKILL');
}

export function resumeOwnProcess(source: Processes, target: Identity): Delivery {
  return source.signal(target, 'SIGCONT');
}

function targetsOf({ order, only }: Stop, { judgement, table }: Survey): Condemned[] {
  const condemned = judgement.condemned(order.owner);
  if (!only) return condemned;
  const all = condemned.filter(({ call }) => call === callOf(order.owner));
  for (const target of all.map((one) => one.process).sort(oldestFirst)) {
    const parent = parentIn(table, target);
    if (parent && only.has(identityKey(parent))) only.add(identityKey(target));
  }
  return all.filter((target) => only.has(identityKey(target.process)));
}

/** Whether the owner's group also holds a process that is not condemned, such as one that is about to be spared. */
function hasBystander(owner: Owner, targets: readonly Condemned[], { table }: Survey): boolean {
  const condemned = new Set(targets.filter((target) => !target.process.midExec).map((target) => target.process.pid));
  return [...table.values()].some(
    ({ pid, group }) => group?.capped && includes(owner, group.owner) && !condemned.has(pid),
  );
}

function outcomeOf({ commands }: Stop, escalation: Escalation, remaining: readonly Condemned[]): Outcome {
  // A large process can take many seconds to exit, and has no memory on its account meanwhile.
  const isExiting = (one: ProcessInfo): boolean =>
    one.rss === 0 && escalation.signalled.get(identityKey(one))?.outcome === 'KILL';
  const left = new Set(
    remaining.filter((target) => !isExiting(target.process)).map((target) => identityKey(target.process)),
  );
  const outcome: Outcome = { stopped: [], survivors: [] };
  for (const [key, { target, outcome: signal }] of escalation.signalled) {
    const entry = { process: target, command: commands.get(key) };
    if (left.has(key)) outcome.survivors.push({ ...entry, cause: signal === 'denied' ? 'denied' : 'unresponsive' });
    else if (signal !== 'denied') outcome.stopped.push({ ...entry, signal });
  }
  return outcome;
}

export function harshness({ skipsTerm, atLimit }: Order): number {
  if (skipsTerm) return 2;
  return atLimit ? 1 : 0;
}

function reportDelay(stop: Stop, saver: ProcessInfo | undefined): void {
  if (!saver || stop.wasPutOff) return;
  stop.wasPutOff = true;
  stop.order.onPutOff(saver.pid, stop.commands.get(identityKey(saver)) ?? saver.name);
}

/** Carries out stops, one step in each pass. It signals only what the judge condemns with the stop's owner. */
export class Reaper {
  readonly #stops = new Set<Stop>();

  constructor(
    private readonly source: ProcessSource,
    private readonly clock: Clock,
  ) {}

  get busy(): boolean {
    return this.#stops.size > 0;
  }

  /** The orders that are about to send their first signals, and so need a fresh reading. */
  get waiting(): Order[] {
    return [...this.#stops].filter((stop) => !stop.escalation).map(({ order }) => order);
  }

  /** Whether some stop seems to be over, which only a thorough survey can confirm. */
  get isConcluding(): boolean {
    return [...this.#stops].some((stop) => stop.looksDone);
  }

  /** The orders under way that take in all of this owner, or at least this one of its processes. */
  ordersFor(owner: Owner, member?: Identity): Order[] {
    const takesIn = ({ order, only }: Stop): boolean =>
      includes(order.owner, owner) && (!only || (!!member && only.has(identityKey(member))));
    return [...this.#stops].filter(takesIn).map(({ order }) => order);
  }

  /**
   * Resolves when nothing is left. An order for an owner that is being stopped already only waits for that stop, unless
   * it is the harsher of the two. Both then run side by side.
   */
  stop(order: Order): Promise<Outcome> {
    const key = ownerKey(order.owner);
    const covers = ({ only, order: other }: Stop): boolean =>
      !only && ownerKey(other.owner) === key && harshness(other) >= harshness(order);
    const same = [...this.#stops].find(covers);
    const only = order.only && new Set(order.only.map(identityKey));
    const stop: Stop = same ?? { order, only, commands: new Map(), emptyPasses: 0, waiting: [] };
    this.#stops.add(stop);
    if (!same) order.onBegin();
    return new Promise((resolve) => stop.waiting.push(resolve));
  }

  /** Takes each stop one step further. A fault in one is handed to `onFault`, and does not hold up the others. */
  advance(survey: Survey, onFault: (error: unknown) => void): void {
    for (const stop of this.#stops) {
      try {
        this.#advance(stop, survey);
      } catch (error) {
        onFault(error);
      }
    }
  }

  /** Kills at once what a fresh survey condemns with this owner, because the supervisor is about to exit. */
  killNow(owner: Owner, { judgement }: Survey): void {
    for (const target of judgement.condemned(owner)) this.source.signal(target.process, 'SIGKILL');
  }

  #advance(stop: Stop, survey: Survey): void {
    const { owner, graceMs, mustWait, onDone } = stop.order;
    const isFresh = (read: Owner): boolean =>
      includes(read, owner) || (!!sessionOf(read) && sessionOf(read) === sessionOf(owner));
    if (!stop.escalation && !survey.fresh.some(isFresh)) return;
    const now = this.clock.elapsed();
    const escalation = stop.escalation ?? new Escalation(graceMs, now, stop.order.skipsTerm);
    stop.escalation = escalation;
    const targets = targetsOf(stop, survey);
    escalation.noteWrites(this.#findWriters(stop, targets), targets, now);
    for (const step of escalation.planKills(targets, stop.order.mustNotGetTerm)) this.#send(stop, escalation, step);
    const steps = escalation.plan(targets, now);
    for (const step of stop.order.atLimit ? cutShort(steps) : steps) this.#send(stop, escalation, step);
    reportDelay(stop, escalation.putOffBy(now));
    stop.looksDone = targets.length === 0;
    if (!stop.looksDone) stop.emptyPasses = 0;
    else if (survey.thorough) stop.emptyPasses++;
    const stragglers =
      !escalation.isOverdue(now) && this.#sweepEnclosure(stop, escalation.isKilling(now), targets, survey);
    // A process that forks and exits can slip through one scan.
    const unsure = stop.looksDone && (!survey.thorough || (stop.emptyPasses === 1 && !survey.still));
    if (!escalation.isOver(targets, now) || stragglers || unsure || mustWait?.()) return;

    this.#stops.delete(stop);
    const outcome = outcomeOf(stop, escalation, targets);
    for (const resolve of stop.waiting) resolve(outcome);
    onDone(outcome);
  }

  #findWriters(stop: Stop, targets: readonly Condemned[]): ProcessInfo[] {
    const { maySaveWithin } = stop.order;
    if (maySaveWithin === undefined) return [];
    stop.writeWatch ??= new WriteWatch(this.source, this.clock);
    const working = targets.filter(({ relays }) => !relays).map((target) => target.process);
    return stop.writeWatch.writersAmong(working).filter(({ rss }) => rss <= maySaveWithin);
  }

  #send({ order, commands }: Stop, escalation: Escalation, step: Step): void {
    const { target, signal, reported } = step;
    const key = identityKey(target);
    if (reported && order.describe && !commands.has(key) && commands.size < MOST_DESCRIBED) {
      commands.set(key, order.describe(target) || target.name);
    }
    const delivery = this.source.signal(target, `SIG${signal}`);
    trace('signal', { owner: ownerKey(order.owner), pid: target.pid, signal, delivery });
    escalation.record(step, delivery);
  }

  /** The kernel can kill a storm that forks faster than a scan runs. True while the group still holds something. */
  #sweepEnclosure({ order, only, emptyPasses }: Stop, killing: boolean, targets: Condemned[], survey: Survey): boolean {
    const { enclosure, owner } = order;
    if (only || !enclosure?.isOccupied() || hasBystander(owner, targets, survey)) return false;
    if (killing || emptyPasses > MOST_EMPTY_PASSES) enclosure.killAll();
    return true;
  }
}
