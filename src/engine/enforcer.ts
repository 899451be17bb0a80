// Every stop is ordered here. Guards and life cycles say what and why; the enforcer sets the terms and keeps the log.
import type { LogEvent } from '../base/log/events.js';
import { containFault } from '../base/log/faults.js';
import { plural } from '../system/printable.js';
import type { Identity } from '../system/types.js';
import { describeCause, isLimit, type StopCause } from './causes/cause.js';
import type { Survey } from './census.js';
import type { Engine } from './engine.js';
import { MOST_SAVING_MS } from './escalation.js';
import { type Owner, ownerKey, sessionOf } from './owner.js';
import { killAtOnce, type Order, type Outcome, Reaper, type StopTerms } from './reaper.js';

/** A runaway that ignores TERM goes on growing, so it gets less grace than a leftover. */
export const LIMIT_GRACE_MS = 200;

/** What is to be stopped, as its life cycle describes it. */
export interface StopTarget extends StopTerms {
  /**
   * Set for a daemon, which gets one entry in the log, under this title. Otherwise each process gets its own.
   * `wasAsked` says that it has been sent its shutdown message, and so may have left without a signal.
   */
  daemon?: { title: string; process: Identity; command?: string; wasAsked?: boolean };
  /** Adds whose processes they are to an entry, and writes it. */
  log(entry: LogEvent): void;
  /** Called when an order begins a stop or overtakes a gentler one, before any signal. */
  onOrdered?(cause: StopCause): void;
  /** Called once, within the pass that finds nothing left, after the outcome has been logged. */
  onStopped?(outcome: Outcome): void;
}

export interface StopAction {
  do: 'stop';
  target: StopTarget;
  cause: StopCause;
  /** Set where TERM has been sent already, or where the kernel has begun to kill the target's processes. */
  skipsTerm?: boolean;
}

/** A container's processes are its engine's, so the engine is asked to stop it and no signal is sent. */
export interface ContainerStop {
  do: 'stop-container';
  container: { id: string; name: string; image: string };
  cause: StopCause;
  askEngine(): Promise<void>;
  log(entry: LogEvent): void;
}

export type Stop = StopAction | ContainerStop;

function logSurvivors({ log, daemon }: StopTarget, reason: string, { survivors }: Outcome): void {
  for (const { process: survivor, cause, command = survivor.name } of survivors) {
    const { pid } = survivor;
    const subject = `${command} (pid ${pid})${daemon ? ` of ${daemon.title}` : ''}`;
    const why = cause === 'denied' ? 'Berth may not signal it' : 'it does not respond to KILL';
    log({ event: 'survived', reason, pid, command, message: `could not stop ${subject}: ${why}` });
  }
}

function logEachProcess({ log }: StopTarget, reason: string, { stopped }: Outcome): void {
  const named = stopped.filter(({ command }) => command !== undefined);
  for (const { process: one, signal, command } of named) {
    const message = `stopped ${command} (pid ${one.pid}) with ${signal}: ${reason}`;
    log({ event: 'stopped', reason, pid: one.pid, command, signal, message });
  }
  const count = stopped.length - named.length;
  if (count === 0) return;
  const message = `stopped ${plural(count, 'more process', 'more processes')}: ${reason}`;
  log({ event: 'stopped', reason, count, message });
}

function logDaemon({ log, daemon }: StopTarget, reason: string, { stopped }: Outcome): void {
  if (!daemon || (stopped.length === 0 && !daemon.wasAsked)) return;
  const signal = (['KILL', 'TERM'] as const).find((one) => stopped.some((entry) => entry.signal === one));
  const count = stopped.length > 1 ? stopped.length : undefined;
  const subject = `${daemon.title} (${count ? `${count} processes` : `pid ${daemon.process.pid}`})`;
  const message = `stopped ${subject} with ${signal ?? 'its shutdown message'}: ${reason}`;
  log({ event: 'stopped', command: daemon.command, count, signal, reason, message });
}

function orderFor({ target, cause, skipsTerm }: StopAction): Order {
  const atLimit = isLimit(cause);
  return {
    ...target,
    atLimit,
    skipsTerm,
    graceMs: atLimit ? Math.min(LIMIT_GRACE_MS, target.graceMs) : target.graceMs,
    maySaveWithin: atLimit ? undefined : target.maySaveWithin,
    onPutOff(pid, command): void {
      const message = `put off KILL for ${command} (pid ${pid}): it is still writing files, and has up to ${MOST_SAVING_MS / 1000} s to finish`;
      target.log({ event: 'saving', pid, command, message });
    },
  };
}

function harshness({ skipsTerm, cause }: StopAction): number {
  if (skipsTerm) return 2;
  return isLimit(cause) ? 1 : 0;
}

/** A stop that has been ordered, and is not over. */
interface Pending {
  action: StopAction;
  reason: string;
  reaper: Reaper;
  waiting: ((outcome: Outcome) => void)[];
}

export class Enforcer {
  readonly #pending = new Set<Pending>();

  constructor(private readonly engine: Pick<Engine, 'source' | 'clock' | 'census' | 'wake'>) {}

  get busy(): boolean {
    return this.#pending.size > 0;
  }

  /** The owners whose stop is about to send its first signals. Those must rest on a fresh reading. */
  get beginning(): Owner[] {
    return [...this.#pending].flatMap(({ reaper }) => (reaper.hasBegun ? [] : reaper.order.owner));
  }

  /** Whether some stop seems to be over, which only a thorough survey can confirm. */
  get isConcluding(): boolean {
    return [...this.#pending].some(({ reaper }) => reaper.looksDone);
  }

  /** Whether a stop is under way that takes in all of this owner, or at least this one of its processes. */
  isStopping(owner: Owner, member?: Identity): boolean {
    return [...this.#pending].some(({ reaper }) => reaper.takesIn(owner, member));
  }

  /** The same, for a stop whose cause is a limit. */
  isStoppingAtLimit(owner: Owner, member?: Identity): boolean {
    return [...this.#pending].some(({ reaper }) => reaper.order.atLimit && reaper.takesIn(owner, member));
  }

  /** Orders the stops that one pass has decided on. The harshest goes first, so a gentler one for its owner adds nothing. */
  enforce(stops: readonly Stop[]): void {
    const actions = stops.filter((one) => one.do === 'stop').sort((a, b) => harshness(b) - harshness(a));
    for (const action of actions) containFault('ordering a stop', () => void this.stop(action));
    // A container that its engine did not stop is still listed, so its life cycle asks again.
    for (const action of stops.filter((one) => one.do === 'stop-container')) this.stopContainer(action).catch(() => {});
  }

  /**
   * Orders one stop, and resolves when nothing is left. If the owner is being stopped already, it only waits for that
   * stop, unless it is the harsher of the two. Both then run side by side.
   */
  stop(action: StopAction): Promise<Outcome> {
    this.engine.wake(0);
    const key = ownerKey(action.target.owner);
    const covers = ({ action: other }: Pending): boolean =>
      !other.target.only && ownerKey(other.target.owner) === key && harshness(other) >= harshness(action);
    const { waiting } = [...this.#pending].find(covers) ?? this.#begin(action);
    return new Promise((resolve) => waiting.push(resolve));
  }

  /** Rejects if the container's engine refuses. */
  async stopContainer({ container, cause, askEngine, log }: ContainerStop): Promise<void> {
    await askEngine();
    const { id, name, image } = container;
    const reason = describeCause(cause);
    log({ event: 'stopped', container: id, name, reason, message: `stopped container ${name} (${image}): ${reason}` });
  }

  /** Takes every stop one step further. It is the last step of a pass. */
  advance(): void {
    if (!this.busy) return;
    // A runaway is signalled in the pass that finds it. Any other stop can wait for the next scan.
    const urgent = [...this.#pending].flatMap(({ reaper: { hasBegun, order } }) =>
      order.atLimit && !hasBegun ? (sessionOf(order.owner) ?? []) : [],
    );
    const survey = this.engine.census.completedFor([...new Set(urgent)]);
    for (const pending of this.#pending) containFault('stopping processes', () => this.#advance(pending, survey));
  }

  /** Kills these owners' processes with no grace period, because the supervisor is about to exit. */
  killNow(owners: readonly Owner[]): void {
    if (owners.length === 0) return;
    const survey = this.engine.census.survey({ fresh: owners });
    for (const owner of owners) killAtOnce(this.engine.source, owner, survey);
  }

  #begin(action: StopAction): Pending {
    const reaper = new Reaper(orderFor(action), this.engine.source, this.engine.clock);
    const pending: Pending = { action, reason: describeCause(action.cause), reaper, waiting: [] };
    this.#pending.add(pending);
    action.target.onOrdered?.(action.cause);
    return pending;
  }

  #advance(pending: Pending, survey: Survey): void {
    const outcome = pending.reaper.advance(survey);
    if (!outcome) return;
    this.#pending.delete(pending);
    for (const resolve of pending.waiting) resolve(outcome);
    const [{ target }, reason] = [pending.action, pending.reason];
    logSurvivors(target, reason, outcome);
    (target.daemon ? logDaemon : logEachProcess)(target, reason, outcome);
    target.onStopped?.(outcome);
  }
}
