import type { LogEvent } from '../../base/log/events.js';
import { UNLIMITED } from '../../engine/containment/breach.js';
import type { ContainedDaemon, Containment } from '../../engine/containment/containment.js';
import type { Engine } from '../../engine/engine.js';
import { newMark, setMark } from '../../engine/marks.js';
import type { DaemonOwner } from '../../engine/owner.js';
import type { Records } from '../../engine/record-files.js';
import type { SpareRule } from '../../engine/spare-list.js';
import type { ProcessInfo } from '../../engine/table.js';
import { identityOf, sameProcess } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import { Activity } from './activity.js';
import { watchClockSteps } from './clock-steps.js';
import { KEPT_RECORD_VERSION, type KeptRecord } from './record.js';

/** A kept, lingering, finishing or spared process with all that it runs, in the supervisor's memory. */
export interface KeptEntry {
  readonly record: Readonly<KeptRecord>;
  readonly rules: readonly SpareRule[];
  /** Its processes at the last survey, oldest first. */
  family: readonly ProcessInfo[];
  /** Passes in a row that found none of its processes. */
  emptyPasses: number;
  /** What is on disk, to skip writes that would change nothing. */
  written?: string;
}

export interface KeptStoreOptions {
  engine: Engine;
  containment: Containment;
  records: Records<KeptRecord>;
  log(event: LogEvent): void;
  /** What a stop in this workspace must spare. */
  rulesFor(workspace: string): readonly SpareRule[];
}

/** What the caller says of a new entry. A name that is taken gets a number. */
export type NewKept = Pick<KeptRecord, 'name' | 'workspace' | 'session' | 'command' | 'stay' | 'reason' | 'graceMs'> &
  Partial<Pick<KeptRecord, 'caps' | 'output' | 'detached' | 'secret' | 'call'>> & { process: Identity };

export function ownerOf({ mark }: Pick<KeptRecord, 'mark'>): DaemonOwner {
  return { kind: 'kept', mark };
}

/**
 * A capped entry is held as a broker is. Its memory stays charged to the group that it came from, so the kernel's cap
 * covers only what it adds, and the watchdog is always asked too.
 */
export function containedAs({ mark, caps }: Pick<KeptRecord, 'mark' | 'caps'>): ContainedDaemon | undefined {
  return caps ? { name: 'kept', mark, grouped: false, terms: caps } : undefined;
}

/** The processes that outlive their session. Nothing else changes their records. */
export class KeptStore {
  readonly #entries = new Map<number, KeptEntry>();
  readonly #findClockStep: ReturnType<typeof watchClockSteps>;
  /** It also follows the processes of live sessions that may become leftovers. */
  readonly activity: Activity;

  constructor(readonly options: KeptStoreOptions) {
    this.#findClockStep = watchClockSteps(options.engine.clock);
    this.activity = new Activity(options.engine);
  }

  /** Call it before a stored time is compared with the clock or written. */
  followClock(): void {
    const move = this.#findClockStep();
    if (move) for (const entry of this.all) this.update(entry, { stay: move(entry.record.stay) });
  }

  get all(): KeptEntry[] {
    return [...this.#entries.values()];
  }

  named(name: string, workspace: string): KeptEntry | undefined {
    return this.all.find(({ record }) => record.name === name && record.workspace === workspace);
  }

  holding(member: Identity): KeptEntry | undefined {
    const has = (list: readonly Identity[]): boolean => list.some((one) => sameProcess(one, member));
    return this.all.find(({ record, family }) => has([record.process]) || has(family) || has(record.known));
  }

  /** Puts these processes on record. The caller frees them from their session, and then calls `confine`. */
  add(fields: NewKept, family: readonly ProcessInfo[]): KeptEntry {
    const { engine, records } = this.options;
    this.followClock();
    let mark = newMark();
    while (this.#entries.has(mark)) mark = newMark();
    const members = [fields.process, ...family];
    const record: KeptRecord = {
      version: KEPT_RECORD_VERSION,
      realm: records.realm,
      mark,
      caps: null,
      output: null,
      detached: false,
      ...fields,
      name: this.#unusedName(fields.name, fields.workspace),
      process: identityOf(fields.process),
      known: (family.length > 0 ? family : members).map(identityOf),
      since: members.reduce((earliest, { start }) => Math.min(earliest, start), fields.process.start),
      startedAt: Math.round(engine.source.startedAt(fields.process.start)),
      state: 'staying',
    };
    const entry = this.#enter(record);
    entry.family = family;
    return entry;
  }

  /** Marks its processes, so that all they start is known too, and puts them under its caps. */
  confine({ record }: KeptEntry, members: readonly Identity[]): void {
    const { engine, containment } = this.options;
    for (const member of members) {
      setMark(engine.source, member, ownerOf(record));
      engine.census.forget(member.pid);
    }
    const contained = containedAs(record);
    if (contained) containment.encloseDaemon(contained, members);
  }

  update(entry: KeptEntry, changes: Partial<Omit<KeptRecord, 'version' | 'realm' | 'mark'>>): void {
    Object.assign(entry.record, changes);
    this.save(entry);
  }

  /** What the disk refuses is tried again at the next call. */
  save(entry: KeptEntry): void {
    const text = JSON.stringify(entry.record);
    if (!this.#entries.has(entry.record.mark) || text === entry.written) return;
    if (this.options.records.save(entry.record.mark, text)) entry.written = text;
  }

  has({ record }: KeptEntry): boolean {
    return this.#entries.has(record.mark);
  }

  /** For an entry none of whose processes is left. Its group goes before its record. */
  remove({ record }: KeptEntry): void {
    // One that was kept after it had lingered has no caps, but still has its group.
    const contained = containedAs({ mark: record.mark, caps: record.caps ?? UNLIMITED });
    if (contained) this.options.containment.releaseDaemon(contained);
    this.options.records.remove(record.mark);
    this.#entries.delete(record.mark);
  }

  /** Takes over the records that another supervisor left. */
  recover(): void {
    for (const record of this.options.records.load((mark) => this.#entries.has(mark))) this.#enter(record);
  }

  /** Writes every record again, because the state directory was deleted. */
  rewrite(): void {
    for (const entry of this.all) {
      entry.written = undefined;
      this.save(entry);
    }
  }

  log({ name, workspace, session, process: { pid }, command }: KeptRecord, event: LogEvent): void {
    this.options.log({ kept: name, workspace, session: session ?? undefined, pid, command, ...event });
  }

  #enter(record: KeptRecord): KeptEntry {
    const entry: KeptEntry = { record, rules: this.options.rulesFor(record.workspace), family: [], emptyPasses: 0 };
    this.#entries.set(record.mark, entry);
    this.save(entry);
    this.options.engine.wake();
    return entry;
  }

  #unusedName(wanted: string, workspace: string): string {
    const taken = new Set(this.all.flatMap(({ record }) => (record.workspace === workspace ? record.name : [])));
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
    return name;
  }
}
