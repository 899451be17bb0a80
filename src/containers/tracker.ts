import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerReport } from '../base/protocol/messages/containers.js';
import type { Clock } from '../system/clock.js';
import type { Container } from './container.js';
import type { ContainerEngine } from './engine.js';
import { type ContainerFate, LATE_START_MS } from './fate.js';
import { type OwnedContainer, readOwned } from './ownership.js';
import type { ContainerRecord } from './record.js';

/** After a failure the engine is asked again at twice the last wait. From the bound on, only a listing asks it. */
export const RETRY_MS = { least: 2000, most: 300_000 } as const;

export interface TrackerEvents {
  /** Two addresses can lead to one engine, as when an MCP server has fewer variables than a call. */
  isFollowedByOther(tracker: Tracker, container: Container): boolean;
  /** Called before the failure is counted. */
  onFailure(tracker: Tracker, error: unknown): void;
  /** The engine has answered, or has failed to. */
  onNews(tracker: Tracker): void;
}

/** One session's use of one engine, and what that engine has said. It decides nothing. Times are wall-clock times. */
export class Tracker {
  /** As of the last reading. */
  containers: OwnedContainer[] = [];
  /** By container id, from the session's end on. */
  readonly fates: Map<string, ContainerFate> = new Map();
  readonly stops: Map<string, Promise<void>> = new Map();
  readonly #stopped: Container[] = [];
  reading: { beganAt: number; done: Promise<void> } | undefined;
  /** When the last reading began that the engine answered. */
  readAt: number = Number.NEGATIVE_INFINITY;
  notedAt: number = Number.NEGATIVE_INFINITY;
  retry: { waitMs: number; at: number } | undefined;
  /** Something has happened that no reading so far can have seen. */
  isStale = false;
  /** There is a reading from after the session's end that no pass has decided on. */
  isUndecided = false;
  /** When somebody last needed the containers, on the clock that never steps. */
  neededAt: number | undefined;
  clientsCheckedAt: number | undefined;

  constructor(
    readonly record: ContainerRecord,
    readonly engine: ContainerEngine,
    private readonly clock: Clock,
    private readonly events: TrackerEvents,
  ) {}

  /** Whether the engine has been asked all that there is to ask just now, and has answered or failed. */
  get isAtRest(): boolean {
    return !this.reading && !this.isStale && !this.isUndecided && this.stops.size === 0;
  }

  /** From this time on, a reading sees all that the session could start. */
  get completeAt(): number {
    return Math.max(this.record.end?.at ?? 0, this.notedAt) + LATE_START_MS;
  }

  follows({ id }: Container): boolean {
    return [...this.containers, ...this.#stopped].some((one) => one.id === id);
  }

  /** Asks the engine, unless it is being asked already. */
  read(): NonNullable<Tracker['reading']> {
    if (this.reading) return this.reading;
    const beganAt = this.clock.now();
    const done = this.#read(beganAt)
      .catch((error: unknown) => this.#fail(error))
      .finally(() => {
        this.reading = undefined;
        this.events.onNews(this);
      });
    this.isStale = false;
    this.reading = { beganAt, done };
    return this.reading;
  }

  /**
   * Brings `containers` up to date if it is older than `ageMs`. The patience counts from the start of the reading, so
   * a silent engine holds up one caller and not each of them.
   */
  async refresh(ageMs: number, patienceMs: number): Promise<void> {
    const now = this.clock.now();
    if (this.readAt > Math.max(this.notedAt + LATE_START_MS, now - ageMs) || now < (this.retry?.at ?? 0)) return;
    const { beganAt, done } = this.read();
    await Promise.race([done, sleep(Math.max(0, beganAt + patienceMs - now))]);
  }

  /** Only the enforcer calls this. It rejects if the engine refuses. */
  askToStop(container: Container): Promise<void> {
    const { id } = container;
    const ask = async (): Promise<void> => {
      try {
        await this.engine.stop(container);
        this.#stopped.push(container);
        this.containers = this.containers.filter((other) => other.id !== id);
        this.retry = undefined;
      } catch (error) {
        if (this.fates.get(id)?.do === 'stop') this.#fail(error);
        throw error;
      } finally {
        this.stops.delete(id);
        this.events.onNews(this);
      }
    };
    const stopping = this.stops.get(id) ?? ask();
    this.stops.set(id, stopping);
    return stopping;
  }

  /** What has become of the containers so far, for the closing line. */
  report(): ContainerReport {
    const reasonFor = (id: string): string => {
      const fate = this.fates.get(id);
      if (this.stops.has(id)) return 'is being stopped';
      return fate?.do === 'stop' ? 'could not be stopped' : (fate?.reason ?? 'runs on');
    };
    const hasAnswered = this.readAt >= (this.record.end?.at ?? 0);
    return {
      stopped: this.#stopped.map(({ name, ports }) => ({ name, ports })),
      staying: hasAnswered
        ? this.containers.map(({ id, name, ports }) => ({ name, ports, reason: reasonFor(id) }))
        : [],
      // An engine that refuses at once is not running, and then neither are its containers.
      silent: this.reading && !hasAnswered ? [this.engine.name] : [],
    };
  }

  async #read(beganAt: number): Promise<void> {
    const { record } = this;
    const stoppedBefore = this.#stopped.length;
    const owned = await readOwned(this.engine, record);
    const stoppedMeanwhile = new Set(this.#stopped.slice(stoppedBefore).map(({ id }) => id));
    this.containers = owned.filter((one) => !stoppedMeanwhile.has(one.id) && !this.events.isFollowedByOther(this, one));
    this.readAt = beganAt;
    record.heardAt = this.clock.now();
    this.isUndecided = !!record.end && beganAt >= record.end.at;
    if (!this.isUndecided) this.retry = undefined;
  }

  #fail(error: unknown): void {
    this.events.onFailure(this, error);
    const waitMs = Math.min(RETRY_MS.most, Math.max(RETRY_MS.least, 2 * (this.retry?.waitMs ?? 0)));
    this.retry = { waitMs, at: this.clock.now() + waitMs };
  }
}
