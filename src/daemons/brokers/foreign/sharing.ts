import { socketExists } from '../../../system/local-sockets.js';
import { isAlive } from '../../../system/processes.js';
import type { Broker } from '../broker.js';
import type { SessionView } from '../holders.js';
import type { Pool } from '../pool.js';
import { isEnding } from '../states.js';
import { leaseToWorkspace } from './adopt.js';
import { Notes } from './notes.js';
import { endRelay, ensureRelay } from './relay-process.js';
import { Upkeep } from './upkeep.js';
import { PathWatch } from './watch.js';

/** In case a watch has missed something. */
const REVIEW_MS = 5000;
const RELAY_WAIT_MS = 20;
const MOST_HURRIED = 200;

/** Keeps one of the plugin's brokers for each workspace, and all the plugin's notes pointing at it. */
export class Sharing {
  /** By workspace. */
  #notes = new Map<string, Notes>();
  readonly #met = new WeakSet<SessionView | Broker>();
  readonly #watch: PathWatch;
  readonly #upkeep: Upkeep;
  /** The sessions, the brokers or the notes have changed. */
  #stale = true;
  /** A new note may name a broker that no pass has seen yet, so the next check waits for one. */
  needsPass = false;
  #reviewedAt = 0;
  /** Checks in a row that have left something waiting. */
  #hurried = 0;

  constructor(private readonly pool: Pool) {
    pool.events.on('change', () => this.markStale());
    this.#upkeep = new Upkeep(pool);
    this.#watch = new PathWatch(() => {
      this.needsPass = true;
      this.markStale();
    });
  }

  markStale(): void {
    this.#stale = true;
    this.pool.requestCheck();
  }

  /** Brings the relays and the notes up to date, and returns how long the next check can wait. */
  check(): number {
    const { pool } = this;
    const adopted = pool.live.filter(({ record }) => record.adopted);
    for (const broker of adopted) this.#upkeep.check(broker);
    const sessions = pool.sessions.all().filter(({ state }) => state !== 'starting');
    const due = adopted.length > 0 && performance.now() - this.#reviewedAt > REVIEW_MS;
    const review = this.#stale || due || [...adopted, ...sessions].some((one) => !this.#met.has(one));
    this.#stale = false;
    if (review) this.#meet(sessions, adopted);
    for (const notes of this.#notes.values()) this.#share(notes, review);
    if (review && this.#watch.follow([...this.#notes.values()].flatMap(({ watched }) => watched))) this.#stale = true;
    this.#hurried = this.#stale ? this.#hurried + 1 : 0;
    // A relay that will not start is left to the ordinary pace of checks.
    return this.#stale && this.#hurried < MOST_HURRIED ? RELAY_WAIT_MS : Number.POSITIVE_INFINITY;
  }

  #meet(sessions: SessionView[], adopted: Broker[]): void {
    const { pool } = this;
    this.#reviewedAt = performance.now();
    const wanted = new Map<string, Notes>();
    const notesOf = (workspace: string): Notes => {
      const notes = wanted.get(workspace) ?? this.#notes.get(workspace) ?? new Notes(workspace, pool.paths.sockets);
      wanted.set(workspace, notes);
      return notes;
    };
    for (const session of sessions) {
      const notes = notesOf(session.workspace);
      if (!this.#met.has(session) && isAlive(session.agent)) notes.learnFrom(session.agent.pid);
      this.#met.add(session);
    }
    for (const broker of adopted) {
      const { workspace, process, state } = broker.record;
      const notes = notesOf(workspace);
      if (isAlive(process)) notes.learnFrom(process.pid);
      if (!isEnding(state)) leaseToWorkspace(pool, broker);
      this.#met.add(broker);
    }
    this.#notes = wanted;
  }

  #share(notes: Notes, review: boolean): void {
    const { pool } = this;
    const all = pool.all.filter(({ record }) => record.adopted && record.workspace === notes.workspace);
    const leaving = all.filter(({ record }) => isEnding(record.state));
    const staying = all.filter((broker) => !leaving.includes(broker));
    const shared = chooseShared(staying);
    const relay = shared && ensureRelay(pool, shared);
    const ready = shared?.record.state === 'running' ? relay : undefined;
    for (const broker of leaving) endRelay(pool, broker);
    for (const broker of staying) {
      if (!shared) broker.redundant = { kind: 'socket-gone' };
      else if (ready && broker !== shared) broker.redundant = { kind: 'duplicate', pid: shared.record.process.pid };
      else broker.redundant = undefined;
    }
    const sockets = (brokers: Broker[]): string[] => brokers.map(({ record }) => record.socket);
    if (shared && !relay) this.#stale = true;
    else if (review) void notes.publish(ready, sockets(staying), sockets(leaving));
  }
}

/** The one that is shared already, or else the oldest that can be reached. */
function chooseShared(brokers: Broker[]): Broker | undefined {
  const rank = ({ record }: Broker): number => (record.state === 'running' ? 0 : 2) + (record.relay ? 0 : 1);
  const usable = brokers.filter(({ record }) => record.state === 'starting' || socketExists(record.socket));
  return usable.sort((a, b) => rank(a) - rank(b) || a.record.since - b.record.since)[0];
}
