import type { LogEvent } from '../base/log/events.js';
import { logFault } from '../base/log/faults.js';
import type { ContainerReport } from '../base/protocol/messages/containers.js';
import { errorCode } from '../system/errors.js';
import { atMost } from './at-most.js';
import { closeEndedRuns, LATEST_CHECK_MS, nextCheckInMs, runsSince } from './clients.js';
import { composeRunOf } from './compose.js';
import type { Container } from './container.js';
import { ContainerEngine } from './engine.js';
import type { Note } from './note.js';
import { readOwned } from './reading.js';
import type { ContainerFolder, ContainerRecord } from './record.js';
import { type ContainerWant, LATE_START_MS, type Owned, type Verdict, verdictOn } from './verdicts.js';

const MOST_COMPOSE_RUNS = 200;
const LINGER_LOOK_MS = { least: 500, most: 15_000 };
/** After a failure the engine is asked again at twice the last wait. From the bound on, only a listing asks it. */
const RETRY_MS = { least: 2000, most: 300_000 };
/** An ended session's record goes if its engine has not answered for this long. */
const SILENT_ENGINE_MS = 7 * 24 * 3600_000;

export interface Surroundings {
  folder: ContainerFolder;
  log(event: LogEvent): void;
  isLive(session: string): boolean;
  wantOf(record: ContainerRecord, containers: readonly Container[]): ContainerWant | undefined;
  /** Two addresses can lead to one engine, as when an MCP server has fewer variables than a call. */
  isFollowedByOther(tracker: Tracker, container: Container): boolean;
  /** Called when the session has ended, and none of its containers runs or can still start. */
  onDone(record: ContainerRecord): void;
}

function within({ least, most }: { least: number; most: number }, ms: number): number {
  return Math.min(most, Math.max(least, ms));
}

/** Follows one session's containers on one engine. It has a timer only while it waits for something. */
export class Tracker {
  readonly engine: ContainerEngine;
  /** As of the last look. */
  containers: Owned[] = [];
  readonly #verdicts = new Map<string, Verdict>();
  readonly #stops = new Map<string, Promise<void>>();
  readonly #stopped: Container[] = [];
  #looking: Promise<void> = Promise.resolve();
  #looksUnderWay = 0;
  #askedAt = 0;
  /** When the last look began that the engine answered. */
  #lookedAt = Number.NEGATIVE_INFINITY;
  #notedAt = Number.NEGATIVE_INFINITY;
  #retry: { waitMs: number; at: number } | undefined;
  /** On the clock that never steps. */
  #wantedAt: number | undefined;
  #clientsCheckedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isDone = false;

  constructor(
    readonly record: ContainerRecord,
    private readonly surroundings: Surroundings,
  ) {
    this.engine = new ContainerEngine(record.address);
  }

  get busy(): boolean {
    return !!this.#timer || this.#looksUnderWay > 0 || this.#stops.size > 0;
  }

  follows({ id }: Container): boolean {
    return [...this.containers, ...this.#stopped].some((one) => one.id === id);
  }

  /** Goes on from a record that another supervisor left. Somebody may have wanted its containers a moment ago. */
  resume(): void {
    if (this.record.end) this.#wantedAt = performance.now();
    this.#schedule();
  }

  /** False if the disk refused the record. */
  takeNote(note: Note): boolean {
    const { record } = this;
    const isNew = !record.composeRuns.some(({ pid, from }) => pid === note.pid && from === note.at);
    if (note.command === 'compose' && isNew)
      record.composeRuns = [...record.composeRuns, composeRunOf(note)].slice(-MOST_COMPOSE_RUNS);
    record.usesCompose ||= note.command !== 'label';
    record.heardAt = Date.now();
    this.#notedAt = Date.now();
    this.#retry = undefined;
    this.#schedule();
    return this.save();
  }

  save(): boolean {
    return this.#isDone || this.surroundings.folder.save(this.record);
  }

  /** The record says so before anything is stopped, so that after a crash the next supervisor goes on. */
  async endSession(lingerMs: number | null): Promise<void> {
    this.record.end ??= { at: Date.now(), lingerMs, isSettled: false };
    this.#retry = undefined;
    this.save();
    await this.#look();
    await Promise.allSettled(this.#stops.values());
  }

  /** What has become of the containers so far, for the closing line. */
  report(): ContainerReport {
    const reasonFor = (id: string): string => {
      const verdict = this.#verdicts.get(id);
      if (this.#stops.has(id)) return 'is being stopped';
      return verdict?.do === 'stop' ? 'could not be stopped' : (verdict?.reason ?? 'runs on');
    };
    // An engine that refuses at once is not running, and then neither are its containers.
    const isSilent = this.#looksUnderWay > 0 && this.#lookedAt < (this.record.end?.at ?? 0);
    const known = this.#lookedAt < (this.record.end?.at ?? 0) ? [] : this.containers;
    return {
      stopped: this.#stopped.map(({ name, ports }) => ({ name, ports })),
      staying: known.map(({ id, name, ports }) => ({ name, ports, reason: reasonFor(id) })),
      silent: isSilent ? [this.engine.name] : [],
    };
  }

  /**
   * Brings `containers` up to date if it is older than `ageMs`. The patience counts from the start of the look, so a
   * silent engine holds up one caller and not each of them. It never rejects.
   */
  refresh(ageMs: number, patienceMs: number): Promise<void> {
    const isFresh = this.#lookedAt > Math.max(this.#notedAt + LATE_START_MS, Date.now() - ageMs);
    if (isFresh || Date.now() < (this.#retry?.at ?? 0)) return Promise.resolve();
    const looking = this.#looksUnderWay > 0 ? this.#looking : this.#look();
    return atMost(Math.max(0, this.#askedAt + patienceMs - Date.now()), looking);
  }

  stop(container: Container, reason: string): Promise<void> {
    const { id, name, image } = container;
    const carryOut = async (): Promise<void> => {
      await this.engine.stop(container).finally(() => this.#stops.delete(id));
      this.#stopped.push(container);
      this.containers = this.containers.filter((other) => other.id !== id);
      this.#log('stopped', container, reason, `stopped container ${name} (${image}): ${reason}`);
      this.#retry = undefined;
      this.#schedule();
    };
    const stopping = this.#stops.get(id) ?? carryOut();
    this.#stops.set(id, stopping);
    return stopping;
  }

  /** Asks the engine, after any look that is under way, and acts on the answer. It never rejects. */
  #look(): Promise<void> {
    if (this.#looksUnderWay++ === 0) this.#askedAt = Date.now();
    this.#looking = this.#looking
      .then(() => this.#readAndDecide())
      .catch((error: unknown) => this.#fail(error))
      .finally(() => {
        this.#looksUnderWay--;
        this.#schedule();
      });
    return this.#looking;
  }

  async #readAndDecide(): Promise<void> {
    const began = Date.now();
    this.#checkComposeClients();
    const stoppedBefore = this.#stopped.length;
    const owned = await readOwned(this.engine, this.record);
    const stoppedMeanwhile = new Set(this.#stopped.slice(stoppedBefore).map(({ id }) => id));
    this.containers = owned.filter(
      (one) => !stoppedMeanwhile.has(one.id) && !this.surroundings.isFollowedByOther(this, one),
    );
    this.#lookedAt = began;
    this.record.heardAt = Date.now();
    const { end } = this.record;
    if (end && began >= end.at) this.#decide(end);
    this.save();
    // A stop that keeps failing must not be tried ever sooner.
    if (this.#stops.size === 0) this.#retry = undefined;
  }

  #decide(end: NonNullable<ContainerRecord['end']>): void {
    const { record, containers, surroundings } = this;
    const want = end.lingerMs ? surroundings.wantOf(record, containers) : undefined;
    if (want) this.#wantedAt = performance.now();
    const unwantedMs = this.#wantedAt === undefined ? undefined : performance.now() - this.#wantedAt;
    const isClientAlive = (pid: number): boolean => runsSince(pid, end.at);
    for (const container of containers) {
      const { id, name, image } = container;
      const verdict = verdictOn(container, { end, isClientAlive, want, unwantedMs });
      const { reason } = verdict;
      if (verdict.do === 'stop') this.stop(container, reason).catch((error: unknown) => this.#failToStop(error));
      else if (!end.isSettled && !this.#verdicts.has(id))
        this.#log('spared', container, reason, `container ${name} (${image}) ${reason}`);
      this.#verdicts.set(id, verdict);
    }
    end.isSettled = this.#hasSeenAll() && containers.every(({ id }) => this.#verdicts.get(id)?.do === 'leave');
  }

  #failToStop(error: unknown): void {
    this.#fail(error);
    this.#schedule();
  }

  #fail(error: unknown): void {
    const { session, end } = this.record;
    if (errorCode(error) !== 'engine') logFault('following containers', error, session);
    else if (end?.isSettled === false && !this.#retry) {
      const message = `${this.engine.name} failed or did not answer about session ${session}'s containers, and will be asked again`;
      this.surroundings.log({ event: 'problem', session, message });
    }
    const waitMs = within(RETRY_MS, 2 * (this.#retry?.waitMs ?? 0));
    this.#retry = { waitMs, at: Date.now() + waitMs };
  }

  #checkComposeClients(): boolean {
    const hasEnded = closeEndedRuns(this.record.composeRuns, this.#clientsCheckedAt);
    this.#clientsCheckedAt = Date.now();
    if (hasEnded) this.save();
    return hasEnded;
  }

  /** Whether the last look was late enough to have seen all that the session could start. */
  #hasSeenAll(): boolean {
    return this.#lookedAt >= Math.max(this.record.end?.at ?? 0, this.#notedAt) + LATE_START_MS;
  }

  #hasNothingLeft(): boolean {
    const { session, composeRuns, heardAt } = this.record;
    if (this.#looksUnderWay > 0 || this.surroundings.isLive(session)) return false;
    if (this.#retry) return Date.now() - heardAt > SILENT_ENGINE_MS;
    return this.containers.length === 0 && composeRuns.every((run) => run.end) && this.#hasSeenAll();
  }

  /** When the engine must next be asked, if ever. */
  #nextLookAt(verdicts: readonly Verdict[]): number | undefined {
    const { end } = this.record;
    if (!end || end.isSettled || this.#looksUnderWay > 0) return undefined;
    if (this.#retry && this.#stops.size === 0) return this.#retry.waitMs < RETRY_MS.most ? this.#retry.at : undefined;
    if (!this.#hasSeenAll()) return Math.max(end.at, this.#notedAt) + LATE_START_MS;
    const lingers = verdicts.some((verdict) => verdict.do === 'linger');
    return lingers ? this.#lookedAt + within(LINGER_LOOK_MS, (end.lingerMs ?? 0) / 10) : undefined;
  }

  /** Sets the timer for whatever comes first: a check of a client's pid, or a look. */
  #schedule(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#isDone) return;
    this.#isDone = this.#hasNothingLeft();
    if (this.#isDone) {
      this.surroundings.onDone(this.record);
      return;
    }
    const { composeRuns, end } = this.record;
    const verdicts = this.containers.flatMap(({ id }) => this.#verdicts.get(id) ?? []);
    const clients = this.#retry ? [] : verdicts.flatMap((one) => (one.do === 'await-client' ? one.client : []));
    const lookAt = this.#nextLookAt(verdicts);
    const waits = [
      ...composeRuns.filter((run) => !run.end).map(nextCheckInMs),
      ...clients.map(() => LATEST_CHECK_MS),
      ...(lookAt === undefined ? [] : [lookAt - Date.now()]),
    ];
    const wake = (): void => {
      const hasLostClient = this.#looksUnderWay === 0 && clients.some((pid) => !runsSince(pid, end?.at ?? 0));
      const isDue = lookAt !== undefined && Date.now() >= lookAt;
      if (this.#checkComposeClients() || hasLostClient || isDue) void this.#look();
      this.#schedule();
    };
    if (waits.length > 0) this.#timer = setTimeout(wake, Math.max(0, Math.min(...waits))).unref();
  }

  #log(event: string, { id, name }: Container, reason: string, message: string): void {
    const { session, workspace } = this.record;
    this.surroundings.log({ event, session, workspace, container: id, name, reason, message });
  }
}
