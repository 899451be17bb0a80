import { join } from 'node:path';
import type { SpareEntry } from '../../base/config/sections/cleanup.js';
import type { Settings } from '../../base/config/sections.js';
import { type LogEvent, logEvent } from '../../base/log/events.js';
import type { Containment } from '../../engine/containment/containment.js';
import type { Engine } from '../../engine/engine.js';
import { newMark } from '../../engine/marks.js';
import { RecordFiles } from '../../engine/record-files.js';
import type { SpareRule } from '../../engine/spare-list.js';
import type { Paths } from '../../system/paths.js';
import { identityOf } from '../../system/processes.js';
import type { Broker, Subject } from './broker.js';
import type { Sessions } from './holders.js';
import { hasProcesses, type LifeEvent, nextState } from './lifecycle.js';
import { type BrokerRecord, BrokerRecordSchema, RECORD_VERSION } from './record.js';

type Essentials = Pick<BrokerRecord, 'name' | 'workspace' | 'process' | 'socket' | 'command'>;

export interface PoolOptions {
  paths: Paths;
  engine: Engine;
  containment: Containment;
  sessions: Sessions;
  settings(workspace: string): Settings;
  /** The whole spare list, with these entries from the config. */
  spareRules(fromConfig: readonly SpareEntry[]): SpareRule[];
}

/** The brokers and their records. */
export class Pool {
  readonly brokers = new Map<number, Broker>();
  readonly store: RecordFiles<BrokerRecord>;
  readonly paths: Paths;
  readonly engine: Engine;
  readonly containment: Containment;
  readonly sessions: Sessions;
  /** Called after each change of state. */
  readonly listeners = new Set<(broker: Broker) => void>();
  #wantsRound = false;

  constructor(private readonly options: PoolOptions) {
    this.paths = options.paths;
    this.engine = options.engine;
    this.containment = options.containment;
    this.sessions = options.sessions;
    const { state } = options.paths;
    this.store = new RecordFiles({
      state,
      directory: join(state, 'brokers'),
      schema: BrokerRecordSchema,
      subject: 'a broker',
    });
  }

  get wantsRound(): boolean {
    return this.#wantsRound;
  }

  /** Asks for every broker's life cycle to be moved on soon. */
  requestRound(): void {
    this.#wantsRound = true;
    this.engine.pollIn(0);
  }

  /** True once for all the requests made since the last call. */
  takeRoundRequest(): boolean {
    const wanted = this.#wantsRound;
    this.#wantsRound = false;
    return wanted;
  }

  settings(workspace: string): Settings {
    return this.options.settings(workspace);
  }

  /** Those that may have processes. */
  get live(): Broker[] {
    return [...this.brokers.values()].filter(({ record }) => hasProcesses(record.state));
  }

  named({ name, workspace }: Subject): Broker[] {
    return [...this.brokers.values()].filter(({ record }) => record.name === name && record.workspace === workspace);
  }

  log({ name, workspace, process }: BrokerRecord, event: LogEvent): void {
    logEvent(this.paths.state, { broker: name, workspace, pid: process.pid, ...event });
  }

  #unusedMark(): number {
    const mark = newMark();
    return this.brokers.has(mark) ? this.#unusedMark() : mark;
  }

  newRecord(essentials: Essentials): BrokerRecord {
    const { brokers, cleanup } = this.settings(essentials.workspace);
    const { memory, tasks, idle: idleMs, start_timeout: startMs, drain: drainMs } = brokers;
    return {
      version: RECORD_VERSION,
      realm: this.store.realm,
      mark: this.#unusedMark(),
      ...essentials,
      adopted: false,
      process: identityOf(essentials.process),
      since: essentials.process.start,
      startedAt: this.engine.source.startedAt(essentials.process.start),
      state: 'starting',
      changedAt: Date.now(),
      reason: '',
      terms: { memory, tasks, idleMs, startMs, drainMs, graceMs: cleanup.grace },
      grouped: false,
      shutdown: null,
      starter: '',
      holders: [],
      abandoned: false,
      edition: null,
      replaced: [],
      successor: null,
      failures: 0,
      failure: null,
      relay: null,
    };
  }

  add(record: BrokerRecord): Broker {
    const { shutdown } = record;
    const rules = this.options.spareRules(this.settings(record.workspace).cleanup.spare);
    const broker: Broker = { record, shutdown, rules, family: [], activeAt: Date.now(), clients: { count: 0, at: 0 } };
    this.brokers.set(record.mark, broker);
    this.save(broker);
    this.requestRound();
    return broker;
  }

  /** What the disk refuses is tried again at the next call. */
  save(broker: Broker): void {
    if (!this.brokers.has(broker.record.mark)) return;
    const text = JSON.stringify(broker.record);
    if (text !== broker.written && this.store.save(broker.record.mark, text)) broker.written = text;
  }

  forget({ record }: Broker): void {
    this.brokers.delete(record.mark);
    this.store.remove(record.mark);
  }

  /** Moves a broker along its life cycle. */
  apply(broker: Broker, event: LifeEvent, reason: string = broker.record.reason): void {
    const state = nextState(broker.record.state, event);
    if (state === broker.record.state) return;
    Object.assign(broker.record, { state, changedAt: Date.now(), reason });
    if (state === 'gone') this.forget(broker);
    else this.save(broker);
    for (const listener of [...this.listeners]) listener(broker);
    this.requestRound();
  }

  /** Resolves at the next change of any broker's state, or after `ms`. */
  changed(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.listeners.delete(finish);
        resolve();
      };
      const timer = setTimeout(finish, ms);
      this.listeners.add(finish);
    });
  }
}
