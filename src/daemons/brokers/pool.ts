import { EventEmitter, once } from 'node:events';
import type { Settings } from '../../base/config/sections.js';
import type { LogEvent } from '../../base/log/events.js';
import { containFault } from '../../base/log/faults.js';
import { describeCause, type StopCause } from '../../engine/causes/cause.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import type { ContainedDaemon } from '../../engine/containment/containment.js';
import type { StopTarget } from '../../engine/enforcer.js';
import type { Decision, PollRequest } from '../../engine/engine.js';
import type { Owner } from '../../engine/owner.js';
import type { SpareRule } from '../../engine/spare-list.js';
import type { Paths } from '../../system/paths.js';
import type { Usage } from '../../system/types.js';
import { DaemonLifeCycle, type DaemonOptions } from '../life-cycle.js';
import { type Broker, type BrokerName, claimOf, logPath } from './broker.js';
import { capCause, fail } from './failure.js';
import { adoptSpared } from './foreign/adopt.js';
import { Sharing } from './foreign/sharing.js';
import type { Sessions, SessionView } from './holders.js';
import { holdRemembered } from './leases.js';
import { checkBroker, RESTING_MS, reviewBroker } from './policy.js';
import type { BrokerRecord } from './record.js';
import { recoverProcesses, recoverRecords } from './recover.js';
import { type BrokerEvent, hasProcesses, isEnding, nextState } from './states.js';
import { removeFiles, stopTermsOf } from './stop.js';

export interface PoolOptions extends Required<DaemonOptions<BrokerRecord>> {
  paths: Paths;
  sessions: Sessions;
  log(event: LogEvent): void;
  settings(workspace: string): Settings;
  /** What a stop in this workspace must spare. */
  rulesFor(workspace: string): readonly SpareRule[];
}

/** The brokers' policy: a broker runs for as long as a session holds it or a client uses it. */
export class Pool extends DaemonLifeCycle<Broker> {
  readonly paths: Paths;
  readonly sessions: Sessions;
  /** Emits `change` after each change of a broker's state. Any number of callers may be waiting for one. */
  readonly events: EventEmitter = new EventEmitter().setMaxListeners(0);
  readonly #sharing: Sharing;
  readonly #greeted = new WeakSet<SessionView>();
  #checkAt = Number.POSITIVE_INFINITY;
  #hasSearched = false;

  constructor(readonly options: PoolOptions) {
    super('broker', options);
    this.paths = options.paths;
    this.sessions = options.sessions;
    this.#sharing = new Sharing(this);
  }

  override get live(): Broker[] {
    return this.all.filter(({ record }) => hasProcesses(record.state));
  }

  named({ name, workspace }: BrokerName): Broker[] {
    return this.all.filter(({ record }) => record.name === name && record.workspace === workspace);
  }

  log({ name, workspace, process }: BrokerRecord, event: LogEvent): void {
    this.options.log({ broker: name, workspace, pid: process.pid, ...event });
  }

  add(record: BrokerRecord): Broker {
    this.requestCheck();
    return this.enter({
      record,
      shutdown: record.shutdown,
      rules: this.options.rulesFor(record.workspace),
      family: [],
      activeAt: this.engine.clock.now(),
      clients: { count: 0, at: 0 },
      isDue: false,
      moving: record.adopted ? { pids: new Set(), passes: 0 } : undefined,
    });
  }

  /** Moves a broker along the table of states. */
  apply(broker: Broker, event: BrokerEvent, cause?: StopCause): void {
    const { record } = broker;
    const state = nextState(record.state, event);
    if (state === record.state) return;
    Object.assign(record, { state, changedAt: this.engine.clock.now() }, cause && { reason: describeCause(cause) });
    broker.cause = cause ?? broker.cause;
    // The notes that name it are withdrawn between passes, which must come before its stop.
    broker.isDue = false;
    if (state === 'gone') {
      removeFiles(this, broker);
      this.remove(broker);
    } else this.save(broker);
    this.events.emit('change');
    this.requestCheck();
  }

  /** Lets a request wait for the next change of any broker's state, for at most `ms`. */
  async changed(ms: number): Promise<void> {
    await once(this.events, 'change', { signal: AbortSignal.timeout(Math.max(0, Math.ceil(ms))) }).catch(() => {});
  }

  /** Asks for every broker to be checked at once. */
  requestCheck(): void {
    this.#checkAt = Number.NEGATIVE_INFINITY;
    this.engine.pollIn(0);
  }

  onSessionChange(): void {
    this.#sharing.markStale();
  }

  busy(): boolean {
    return this.live.length > 0;
  }

  recover(): void {
    recoverRecords(this);
    if (!this.#hasSearched) recoverProcesses(this);
    this.#hasSearched = true;
  }

  /** Children that only their ancestry proves must be seen before their broker leaves, or is moved. */
  read(): Owner[] {
    return this.live.filter(({ isDue }) => isDue).map((broker) => this.ownerOf(broker));
  }

  override decide(survey: Survey): Decision {
    adoptSpared(this, survey);
    this.#sharing.needsPass = false;
    // A session that a hook registers is running from the start, so no change of state announces it.
    for (const session of this.sessions.all()) {
      if (session.state !== 'running' || this.#greeted.has(session)) continue;
      this.#greeted.add(session);
      holdRemembered(this, session);
      this.requestCheck();
    }
    return super.decide(survey);
  }

  protected override watch(): PollRequest {
    const now = this.engine.clock.elapsed();
    if (this.#sharing.needsPass) return { urgency: 'now' };
    if (now >= this.#checkAt) {
      this.#checkAt = Number.POSITIVE_INFINITY;
      const waitAfter = (check: () => number): number => containFault('checking brokers', check) ?? RESTING_MS;
      const sharingMs = waitAfter(() => this.#sharing.check());
      const waits = this.all.map((broker) => waitAfter(() => checkBroker(this, broker)));
      this.#checkAt = Math.min(this.#checkAt, now + Math.min(sharingMs, ...waits));
    }
    const pollInMs = Math.max(0, this.#checkAt - now);
    if (this.all.some(({ isDue }) => isDue)) return { urgency: 'now', pollInMs };
    return { urgency: this.busy() ? 'resting' : 'none', pollInMs };
  }

  protected claimOf({ record, family, rules }: Broker): DaemonClaim {
    return claimOf(record, family, rules);
  }

  protected override review(broker: Broker): StopCause | undefined {
    return reviewBroker(this, broker);
  }

  protected stopTerms(broker: Broker): Omit<StopTarget, 'owner'> {
    return stopTermsOf(this, broker);
  }

  protected override containedAs({ record }: Broker): ContainedDaemon {
    return record;
  }

  protected override isCapped({ record: { state } }: Broker): boolean {
    return hasProcesses(state) && !isEnding(state);
  }

  protected override onCapPassed(broker: Broker, resource: keyof Usage): undefined {
    fail(this, broker, capCause(broker.record, resource), broker.record.state === 'starting');
  }

  protected override outputOf({ record }: Broker): string | null {
    return record.adopted ? null : logPath(this.paths.state, record);
  }
}
