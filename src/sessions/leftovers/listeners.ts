// Remembers where something that is not a session's has listened during its life, so that a restart keeps its standing.

import { join } from 'node:path';
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import { isKeptOnRequest, type Standing, StandingSchema } from '../../daemons/kept/record.js';
import type { Participant } from '../../engine/engine.js';
import { shortHash } from '../../system/hash.js';
import { identityOf, isAlive } from '../../system/processes.js';
import { known, UNKNOWN } from '../../system/reading.js';
import type { Identity } from '../../system/types.js';
import type { SessionHooks } from '../hooks.js';
import { hasAgent } from '../life/states.js';
import type { SessionsAndKept } from '../parts.js';
import type { Session } from '../session.js';

/** The wait between two looks is this multiple of the last one's cost, and no less than the least. */
const WAIT = { costs: 200, leastMs: 250 } as const;
/** A kept command may take this long to listen, and its restart may follow at once. */
const KEPT_START_MS = 10_000;
/** The kernel gives a process's start only to about a second. */
const START_ERROR_MS = 1000;
const MOST_ADDRESSES = 2000;
const FOREIGN: Standing = { stay: { kind: 'spared' }, reason: 'took the place of a server that no session started' };

const FileSchema = v.object({ version: v.literal(1), standings: v.array(v.tuple([v.string(), StandingSchema])) });

/** By a hash of the address, since a socket's path is not Berth's to store. */
const standings = new WeakMap<Session, Map<string, Standing>>();

export function predecessorAt(session: Session, addresses: readonly string[]): Standing | undefined {
  return addresses.map((address) => standings.get(session)?.get(shortHash(address))).find((found) => found);
}

export class Listeners implements Participant, SessionHooks {
  /** Who holds each address. Null stands for anything but a session's process or one that stays. */
  #holders = new Map<string, Identity | null>();
  /** When a look last found a new address that was nobody's, on the wall clock. */
  #newcomerAt = Number.NEGATIVE_INFINITY;
  /** The holders must be found again. They are not forgotten, or the next look would take every address for a new one. */
  #isInDoubt = false;
  #dueAt = 0;
  #kept = { count: 0, changedAt: Number.NEGATIVE_INFINITY };

  constructor(private readonly parts: SessionsAndKept) {}

  /** The addresses are read before the agent starts, since its first command may be the restart. */
  onSessionOpen(session: Session): void {
    standings.set(session, new Map(this.#fileOf(session).read()?.standings));
    const addresses = known(this.parts.engine.source.listeners()) ?? [];
    // A session that joins late may be the owner of a server that has passed for somebody else's until now.
    const beganAt = this.parts.engine.source.startedAt(session.record.since) - START_ERROR_MS;
    if (this.parts.store.size === 1) this.#holders.clear();
    else if (this.#newcomerAt >= beganAt) [this.#isInDoubt, this.#dueAt] = [true, 0];
    this.#later(() => this.#note(this.#findHolders(addresses), [session]));
  }

  followUp(): undefined {
    const { engine, kept, store } = this.parts;
    const now = engine.clock.elapsed();
    const count = kept.all.filter(({ record }) => isKeptOnRequest(record.stay)).length;
    if (count !== this.#kept.count) this.#kept = { count, changedAt: now };
    const sessions = store.all.filter(({ record }) => hasAgent(record.state));
    if (sessions.length === 0 || (now < this.#dueAt && now > this.#kept.changedAt + KEPT_START_MS)) return;
    this.#dueAt = Number.POSITIVE_INFINITY;
    this.#later(() => this.#look(sessions));
  }

  /** Finding a holder takes a survey of its own, which must not fall within a pass or hold up a launch. */
  #later(work: () => void): void {
    this.parts.engine.later(0, 'reading who listens', work);
  }

  #look(sessions: readonly Session[]): void {
    const { source, clock } = this.parts.engine;
    const began = clock.elapsed();
    this.#dueAt = began + WAIT.leastMs;
    const addresses = source.listeners();
    if (addresses === UNKNOWN) return;
    const found = this.#findHolders(addresses);
    const isNewcomer = ([address, holder]: [string, unknown]): boolean =>
      !holder && this.#holders.get(address) !== null;
    const newcomers = [...found].filter(isNewcomer);
    // A session's own server that has closed or restarted meanwhile would pass for somebody else's.
    const still = (newcomers.length > 0 && known(source.listeners())) || [];
    for (const [address] of newcomers) found.delete(address);
    const unheld = still.filter((address) => addresses.includes(address) && !found.has(address));
    for (const [address, holder] of this.#findHolders(unheld)) found.set(address, holder);
    if (newcomers.length > 0) this.#newcomerAt = clock.now();
    this.#holders = found;
    this.#isInDoubt = false;
    this.#note(found, sessions);
    this.#dueAt = began + Math.max(WAIT.leastMs, WAIT.costs * (clock.elapsed() - began));
  }

  #findHolders(addresses: readonly string[]): Map<string, Identity | null> {
    const { engine, store, kept } = this.parts;
    const heldBy = (address: string): Identity | null | undefined => {
      const holder = this.#isInDoubt ? undefined : this.#holders.get(address);
      return holder && !isAlive(holder, engine.source) ? undefined : holder;
    };
    const holders = new Map<string, Identity>();
    if (addresses.some((address) => heldBy(address) === undefined)) {
      const { judgement } = engine.census.survey();
      const members = store.all.flatMap(({ record }) => judgement.membersOf(record.id).map((member) => member.process));
      const owned = [...members, ...kept.all.flatMap(({ family }) => family)];
      // A holder that can't be found passes for somebody else's, and so its successor is spared.
      const servers = owned.length > 0 ? known(engine.source.servers(owned.map(({ pid }) => pid))) : undefined;
      for (const one of owned) {
        for (const address of servers?.get(one.pid)?.addresses ?? []) holders.set(address, identityOf(one));
      }
    }
    return new Map(addresses.map((address) => [address, holders.get(address) ?? heldBy(address) ?? null]));
  }

  /** Nothing for what will go by the same rules as its successor. */
  #standingOf(holder: Identity | null): Standing | undefined {
    const record = holder && this.parts.kept.holding(holder)?.record;
    if (!holder || record?.stay.kind === 'spared') return FOREIGN;
    const isKept = record?.state === 'staying' && isKeptOnRequest(record.stay);
    return isKept ? { name: record.name, stay: record.stay, reason: record.reason } : undefined;
  }

  #note(holders: ReadonlyMap<string, Identity | null>, sessions: readonly Session[]): void {
    const found = [...holders].flatMap(([address, holder]): [string, Standing][] => {
      const standing = this.#standingOf(holder);
      return standing ? [[shortHash(address), standing]] : [];
    });
    for (const session of sessions.filter(({ record }) => this.parts.store.has(record.id))) {
      const own = standings.get(session) ?? new Map<string, Standing>();
      const news = found.filter(([key, standing]) => JSON.stringify(own.get(key)) !== JSON.stringify(standing));
      if (news.length === 0 || own.size >= MOST_ADDRESSES) continue;
      for (const [key, standing] of news) own.set(key, standing);
      this.#fileOf(session).write({ standings: [...own] });
    }
  }

  #fileOf({ record }: Session): JsonFile<v.InferOutput<typeof FileSchema>> {
    const { store, state } = this.parts;
    return new JsonFile(join(store.ledger.directory(record.id), 'listeners.json'), FileSchema, { state });
  }
}
