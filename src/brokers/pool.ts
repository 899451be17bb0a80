import type { Settings } from '../config/sections.js';
import type { LogEvent } from '../log/events.js';
import type { Paths } from '../platform/paths.js';
import { processes } from '../platform/processes.js';
import { type ProcessInfo, ProcessTable } from '../platform/table.js';
import type { Registry } from '../sessions/registry.js';
import { type Broker, identityOf, type Subject } from './broker.js';
import { hasProcesses, type LifeEvent, nextState } from './lifecycle.js';
import { type BrokerRecord, HIGHEST_MARK, LOWEST_MARK, RECORD_VERSION } from './record.js';
import { Store } from './store.js';

type Essentials = Pick<BrokerRecord, 'name' | 'workspace' | 'process' | 'socket' | 'command'>;

/** The brokers and their records. */
export class Pool {
  readonly brokers = new Map<number, Broker>();
  readonly store: Store;
  readonly table = new ProcessTable([]);
  processes: ReadonlyMap<number, ProcessInfo> = new Map();
  /** Called after each change of state. */
  readonly listeners = new Set<(broker: Broker) => void>();
  /** Asks for a round of the loop soon. */
  poke: () => void = (): void => {};

  constructor(
    readonly paths: Paths,
    readonly registry: Registry,
    readonly settings: (workspace: string) => Settings,
  ) {
    this.store = new Store(paths.state);
  }

  /** Those that may have processes. */
  get live(): Broker[] {
    return [...this.brokers.values()].filter(({ record }) => hasProcesses(record.state));
  }

  named({ name, workspace }: Subject): Broker[] {
    return [...this.brokers.values()].filter(({ record }) => record.name === name && record.workspace === workspace);
  }

  log({ name, workspace, process }: BrokerRecord, event: LogEvent): void {
    this.registry.log({ broker: name, workspace, pid: process.pid, ...event });
  }

  newMark(): number {
    const mark = LOWEST_MARK + Math.floor(Math.random() * (HIGHEST_MARK - LOWEST_MARK + 1));
    return this.brokers.has(mark) ? this.newMark() : mark;
  }

  newRecord(essentials: Essentials): BrokerRecord {
    const { brokers, cleanup } = this.settings(essentials.workspace);
    const { memory, tasks, idle: idleMs, start_timeout: startMs, drain: drainMs } = brokers;
    return {
      version: RECORD_VERSION,
      realm: this.store.realm,
      mark: this.newMark(),
      ...essentials,
      adopted: false,
      process: identityOf(essentials.process),
      since: essentials.process.start,
      startedAt: processes.startedAt(essentials.process.start),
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
    const broker: Broker = { record, shutdown, family: [], activeAt: Date.now(), clients: { count: 0, at: 0 } };
    this.brokers.set(record.mark, broker);
    this.save(broker);
    this.poke();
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
    this.poke();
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
