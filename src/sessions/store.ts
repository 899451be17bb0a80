import { containFault } from '../base/log/faults.js';
import { trace } from '../base/log/trace.js';
import { describeCause, type StopCause } from '../engine/causes/cause.js';
import type { Engine } from '../engine/engine.js';
import type { SpareRule } from '../engine/spare-list.js';
import { Calls } from './calls/calls.js';
import type { SessionHooks } from './hooks.js';
import type { Ledger } from './ledger.js';
import { type LifeEvent, nextState } from './life/states.js';
import type { AgentProfile } from './profile.js';
import type { SessionRecord } from './record.js';
import type { RecordView, Session } from './session.js';

/** Long enough for a quick command to finish before the supervisor competes with it. */
const CALL_SETTLE_MS = 40;
const SAVE_SOON_MS = 20;

export interface StoreOptions {
  engine: Pick<Engine, 'source' | 'clock' | 'wake' | 'later'>;
  ledger: Ledger;
  hooks(): readonly SessionHooks[];
  profileOf(kind: string): AgentProfile;
  rulesOf(record: RecordView): readonly SpareRule[];
}

/** The state changes only through `apply`. */
export type Changes = Partial<Omit<RecordView, 'id' | 'version' | 'realm' | 'state' | 'changedAt' | 'reason'>>;

/** The sessions. Nothing else changes a record, and every change goes to the disk at once. */
export class SessionStore {
  readonly ledger: Ledger;
  readonly #live = new Map<string, Session>();
  /** Sessions that have ended, and whose record stays until their resources are released. */
  readonly #ending = new Map<string, Session>();
  /** Sessions whose record the disk has refused, or has not been given yet. */
  readonly #unsaved = new WeakSet<Session>();

  constructor(private readonly options: StoreOptions) {
    this.ledger = options.ledger;
  }

  get all(): Session[] {
    return [...this.#live.values()];
  }

  get size(): number {
    return this.#live.size;
  }

  /** Whether anything is left to do, for a live session or for one that has ended. */
  get busy(): boolean {
    return this.#live.size + this.#ending.size > 0;
  }

  get(id: string | undefined): Session | undefined {
    return id === undefined ? undefined : this.#live.get(id);
  }

  has(id: string | undefined): boolean {
    return !!this.get(id);
  }

  parentOf({ record }: Session): Session | undefined {
    return this.get(record.parent?.session);
  }

  childrenOf({ record }: Session): Session[] {
    return this.all.filter((other) => other.record.parent?.session === record.id);
  }

  add(record: SessionRecord): Session {
    const { engine, ledger, profileOf, rulesOf } = this.options;
    const calls = new Calls(record, ledger.callFiles(record.id), engine, () => engine.wake(CALL_SETTLE_MS));
    const session: Session = {
      record,
      profile: profileOf(record.kind),
      rules: rulesOf(record),
      calls,
      report: { stopped: [], spared: [], survived: [], killed: [], servers: [], staying: [], notices: [] },
      said: new Set(),
      finished: [],
      activeAt: engine.clock.now(),
      agentActiveAt: engine.clock.now(),
    };
    (record.state === 'ended' ? this.#ending : this.#live).set(record.id, session);
    for (const hooks of this.options.hooks()) hooks.onSessionOpen?.(session);
    this.#unsaved.add(session);
    if (record.state === 'ended') this.#finishEnding(session);
    else this.save(session);
    engine.wake();
    return session;
  }

  /** It also knows a session that has ended and is still giving up what it held. */
  workspaceOf(id: string): string | undefined {
    return (this.#live.get(id) ?? this.#ending.get(id))?.record.workspace;
  }

  /** Takes over the records that another supervisor left. */
  recover(records?: SessionRecord[]): void {
    const isKnown = (id: string): boolean => this.#live.has(id) || this.#ending.has(id);
    for (const record of records ?? this.ledger.load(isKnown)) {
      if (record.realm === this.ledger.realm && !isKnown(record.id)) this.add(record);
    }
  }

  /** False if the disk refused. The session then lives on in memory, and `flush` tries again. */
  update(session: Session, changes: Changes): boolean {
    const differs = ([key, value]: [string, unknown]): boolean =>
      JSON.stringify(value) !== JSON.stringify(session.record[key as keyof Changes]);
    if (!Object.entries(changes).some(differs)) return !this.#unsaved.has(session) || this.save(session);
    Object.assign(session.record, changes);
    this.#unsaved.add(session);
    return this.save(session);
  }

  /**
   * For a change that a crash may lose. It is written with the next change, or in a moment, since
   * replacing a file costs about a millisecond and an agent is waiting.
   */
  updateSoon(session: Session, changes: Changes): void {
    Object.assign(session.record, changes);
    this.#unsaved.add(session);
    this.options.engine.later(SAVE_SOON_MS, 'saving a session', () => this.#unsaved.has(session) && this.save(session));
  }

  /** Moves a session along its life cycle. Those nested in it end with it. */
  apply(session: Session, event: LifeEvent, cause?: StopCause, changes: Changes = {}): void {
    const { record } = session;
    const state = nextState(record.state, event);
    if (state === record.state) return;
    trace('change the state of a session', { session: record.id, from: record.state, on: event, to: state });
    session.cause = cause;
    const reason = cause ? describeCause(cause) : '';
    Object.assign(record, changes, { state, changedAt: this.options.engine.clock.now(), reason });
    this.#unsaved.add(session);
    if (state === 'ended') this.#end(session);
    else this.save(session);
    if (state === 'stopping') {
      const inherited: StopCause = { kind: 'parent-ended', parent: record.id };
      for (const child of this.childrenOf(session))
        this.apply(child, 'stop', inherited, { onRequest: record.onRequest });
    }
    for (const hooks of this.options.hooks()) hooks.onSessionChange?.(session);
    this.options.engine.wake();
  }

  /** Writes the record if the disk lacks it, and lets the resources follow. */
  save(session: Session, rewrite: boolean = false): boolean {
    if (!this.#live.has(session.record.id)) return true;
    if (rewrite || this.#unsaved.has(session)) {
      this.#unsaved.add(session);
      if (!this.ledger.save(session.record)) return false;
      this.#unsaved.delete(session);
      session.calls.watch(rewrite);
    }
    for (const hooks of this.options.hooks()) hooks.onSessionSave?.(session, rewrite);
    return true;
  }

  /** Tries again whatever the disk or a resource has refused. With `rewrite`, it writes everything anew. */
  flush(rewrite: boolean = false): void {
    for (const session of this.all) this.save(session, rewrite);
    for (const session of [...this.#ending.values()]) this.#finishEnding(session);
  }

  /** The one way in which a session ends. The record says so first, so that after a crash the next supervisor goes on. */
  #end(session: Session): void {
    this.#live.delete(session.record.id);
    this.#ending.set(session.record.id, session);
    this.ledger.save(session.record);
    this.#finishEnding(session);
  }

  #finishEnding(session: Session): void {
    const { id } = session.record;
    session.calls.close();
    // A resource that keeps failing must not keep the record, and with it the supervisor, for ever.
    const release = (hooks: SessionHooks): boolean =>
      containFault('releasing what a session held', () => hooks.releaseSession?.(session), id) ?? true;
    if (this.options.hooks().map(release).includes(false)) return;
    this.ledger.remove(id);
    this.#ending.delete(id);
  }
}
