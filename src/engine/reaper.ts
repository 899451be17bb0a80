// Every signal that Berth sends in order to end something is sent from this file.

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
  /** Called once if a save puts off KILL. */
  onPutOff(pid: number, command: string): void;
}

/** Ends one process that Berth itself started, such as a relay or a supervisor. Its record is the proof of ownership. */
export function killOwnProcess(source: Processes, target: Identity): Delivery {
  return source.signal(target, 'SIGKILL');
}

export function resumeOwnProcess(source: Processes, target: Identity): Delivery {
  return source.signal(target, 'SIGCONT');
}

/** Kills with no grace period what a fresh survey condemns with this owner, because the supervisor is about to exit. */
export function killAtOnce(source: Processes, owner: Owner, { judgement }: Survey): void {
  for (const target of judgement.condemned(owner)) source.signal(target.process, 'SIGKILL');
}

/** Whether the owner's group also holds a process that is not condemned, such as one that is about to be spared. */
function hasBystander(owner: Owner, targets: readonly Condemned[], { table }: Survey): boolean {
  const condemned = new Set(targets.filter((target) => !target.process.midExec).map((target) => target.process.pid));
  return [...table.values()].some(
    ({ pid, group }) => group?.capped && includes(owner, group.owner) && !condemned.has(pid),
  );
}

/** Carries out one stop, a step in each pass. It signals only what the judge condemns with the order's owner. */
export class Reaper {
  /** Whether the last pass found nothing to signal. Only a thorough survey can confirm that. */
  looksDone = false;
  /** How many thorough passes in a row have found nothing. */
  #emptyPasses = 0;
  /** The identity keys of `order.only`, and of what those processes have started since. */
  readonly #only: Set<string> | undefined;
  readonly #commands = new Map<string, string>();
  readonly #writeWatch: WriteWatch;
  #escalation: Escalation | undefined;
  #wasPutOff = false;

  constructor(
    readonly order: Order,
    private readonly source: ProcessSource,
    private readonly clock: Clock,
  ) {
    this.#only = order.only && new Set(order.only.map(identityKey));
    this.#writeWatch = new WriteWatch(source, clock);
  }

  /** False until a fresh reading has let it send its first signals. */
  get hasBegun(): boolean {
    return !!this.#escalation;
  }

  /** Whether it stops all of this owner, or at least this one of its processes. */
  takesIn(owner: Owner, member?: Identity): boolean {
    return includes(this.order.owner, owner) && (!this.#only || (!!member && this.#only.has(identityKey(member))));
  }

  /** Takes the stop one step further, and gives its outcome once it is over. */
  advance(survey: Survey): Outcome | undefined {
    const { owner, graceMs, skipsTerm, atLimit, mustNotGetTerm, mustWait } = this.order;
    const isFresh = (read: Owner): boolean =>
      includes(read, owner) || (!!sessionOf(read) && sessionOf(read) === sessionOf(owner));
    if (!this.#escalation && !survey.fresh.some(isFresh)) return undefined;
    const now = this.clock.elapsed();
    this.#escalation ??= new Escalation(graceMs, now, skipsTerm);
    const escalation = this.#escalation;
    const targets = this.#targetsIn(survey);
    escalation.noteWrites(this.#findWriters(targets), targets, now);
    for (const step of escalation.planKills(targets, mustNotGetTerm)) this.#send(escalation, step);
    const steps = escalation.plan(targets, now);
    for (const step of atLimit ? cutShort(steps) : steps) this.#send(escalation, step);
    this.#reportDelay(escalation.putOffBy(now));
    this.looksDone = targets.length === 0;
    if (!this.looksDone) this.#emptyPasses = 0;
    else if (survey.thorough) this.#emptyPasses++;
    const stragglers = !escalation.isOverdue(now) && this.#sweepEnclosure(escalation.isKilling(now), targets, survey);
    // A process that forks and exits can slip through one scan.
    const unsure = this.looksDone && (!survey.thorough || (this.#emptyPasses === 1 && !survey.still));
    if (!escalation.isOver(targets, now) || stragglers || unsure || mustWait?.()) return undefined;
    return this.#outcome(escalation, targets);
  }

  #targetsIn({ judgement, table }: Survey): Condemned[] {
    const [{ owner }, only] = [this.order, this.#only];
    const condemned = judgement.condemned(owner);
    if (!only) return condemned;
    const all = condemned.filter(({ call }) => call === callOf(owner));
    for (const target of all.map((one) => one.process).sort(oldestFirst)) {
      const parent = parentIn(table, target);
      if (parent && only.has(identityKey(parent))) only.add(identityKey(target));
    }
    return all.filter((target) => only.has(identityKey(target.process)));
  }

  #findWriters(targets: readonly Condemned[]): ProcessInfo[] {
    const { maySaveWithin } = this.order;
    if (maySaveWithin === undefined) return [];
    const working = targets.filter(({ relays }) => !relays).map((target) => target.process);
    return this.#writeWatch.writersAmong(working).filter(({ rss }) => rss <= maySaveWithin);
  }

  #send(escalation: Escalation, step: Step): void {
    const { target, signal, reported } = step;
    const key = identityKey(target);
    if (reported && this.order.describe && !this.#commands.has(key) && this.#commands.size < MOST_DESCRIBED) {
      this.#commands.set(key, this.order.describe(target) || target.name);
    }
    const delivery = this.source.signal(target, `SIG${signal}`);
    trace('signal', { owner: ownerKey(this.order.owner), pid: target.pid, signal, delivery });
    escalation.record(step, delivery);
  }

  #reportDelay(saver: ProcessInfo | undefined): void {
    if (!saver || this.#wasPutOff) return;
    this.#wasPutOff = true;
    this.order.onPutOff(saver.pid, this.#commands.get(identityKey(saver)) ?? saver.name);
  }

  /** The kernel can kill a storm that forks faster than a scan runs. True while the group still holds something. */
  #sweepEnclosure(killing: boolean, targets: Condemned[], survey: Survey): boolean {
    const { enclosure, owner, only } = this.order;
    if (only || !enclosure?.isOccupied() || hasBystander(owner, targets, survey)) return false;
    if (killing || this.#emptyPasses > MOST_EMPTY_PASSES) enclosure.killAll();
    return true;
  }

  #outcome({ signalled }: Escalation, remaining: readonly Condemned[]): Outcome {
    const left = new Map(remaining.map((target) => [identityKey(target.process), target.process]));
    const outcome: Outcome = { stopped: [], survivors: [] };
    for (const [key, { target, outcome: signal }] of signalled) {
      const entry = { process: target, command: this.#commands.get(key) };
      // A large process can take many seconds to exit, and has no memory on its account meanwhile.
      const isLeft = left.has(key) && !(signal === 'KILL' && left.get(key)?.rss === 0);
      if (isLeft) outcome.survivors.push({ ...entry, cause: signal === 'denied' ? 'denied' : 'unresponsive' });
      else if (signal !== 'denied') outcome.stopped.push({ ...entry, signal });
    }
    return outcome;
  }
}
