import type { Clock } from '../system/clock.js';
import { sameProcess } from '../system/processes.js';
import { known } from '../system/reading.js';
import type { ProcessSource } from '../system/source.js';
import type { Identity, ProcessStat } from '../system/types.js';
import { readMark } from './marks.js';
import { findEverydayProgram } from './own-programs.js';
import type { Owner } from './owner.js';

/** One of Berth's kernel groups. `capped` is false for those that hold agents and kept processes. */
export interface Group {
  owner: Owner;
  capped: boolean;
}

/** What is dear to read and seldom changes. */
interface Details {
  /** The words of the command line, cut short: enough to match a name. */
  argv: string[];
  /** The file that it runs, only if it goes by a name that a project could give to a program of its own. */
  everydayProgram?: string;
  /** The owner that its tag names. */
  mark?: Owner;
  group?: Group;
  /** Only the variables that the table was asked to read. */
  env: Record<string, string>;
  /** It was read in the middle of an exec or an exit, when its name and arguments need not belong together. */
  midExec?: boolean;
}

export type ProcessInfo = ProcessStat & Details;
export type Table = ReadonlyMap<number, ProcessInfo>;

interface Entry {
  info: ProcessInfo;
  /** `absent` for a process that is too old to be anyone's. `stale` details are read again by the next scan. */
  details: 'absent' | 'stale' | 'settled';
  /** Details stay stale until this time, since a new process is about to exec, retag or retitle itself. */
  settlesAt?: number;
  /** Since when every reading has been unclear. A reading that stays unclear is as good as it will get. */
  unclearSince?: number;
}

export interface TableOptions {
  source: ProcessSource;
  clock: Clock;
  /** The names of the variables to read from each process. */
  variables: readonly string[];
  /** Which of Berth's groups a process is in, if any. */
  groupOf?(pid: number): Group | undefined;
}

export interface ScanOptions {
  /** Details are read only for processes that started at or after this. */
  since: number;
  /** Whether a process seen before must be read again. Others are taken from the last scan. */
  reread: (pid: number) => boolean;
}

const SETTLE_MS = 1000;
/** Java's main class comes after its class path and its options, which for an IDE fill several thousand characters. */
const ARGV_CHARACTERS = 16_384;
const WORD_CHARACTERS = 1024;

function shorten(words: readonly string[]): string[] {
  let room = ARGV_CHARACTERS;
  return words.flatMap((word) => {
    if (room <= 0) return [];
    room -= Math.min(word.length, WORD_CHARACTERS) + 1;
    // Copied, because a slice would keep a whole inlined script alive.
    return [Buffer.from(word.slice(0, WORD_CHARACTERS)).toString()];
  });
}

/** A parent that is younger than its child is a reused pid, and so is no parent. */
export function parentIn(table: Table, child: ProcessInfo): ProcessInfo | undefined {
  const parent = table.get(child.ppid);
  return parent && parent !== child && parent.start <= child.start ? parent : undefined;
}

/** A process that has ended has none, even if another has its pid now. */
export function childrenIn(table: Table, parent: Identity): ProcessInfo[] {
  if (!sameProcess(table.get(parent.pid), parent)) return [];
  return [...table.values()].filter((one) => one.ppid === parent.pid && parentIn(table, one));
}

/** Each process's children, by its pid. */
export function indexChildren(table: Table): Map<number, ProcessInfo[]> {
  const children = new Map<number, ProcessInfo[]>([...table.keys()].map((pid) => [pid, []]));
  for (const one of table.values()) if (parentIn(table, one)) children.get(one.ppid)?.push(one);
  return children;
}

export function withDescendants(
  tops: Iterable<ProcessInfo>,
  children: ReadonlyMap<number, ProcessInfo[]>,
): ProcessInfo[] {
  const found = new Set(tops);
  for (const one of found) for (const child of children.get(one.pid) ?? []) found.add(child);
  return [...found];
}

/** A sort order in which a parent comes before its children, unless pids wrapped around within one clock tick. */
export function oldestFirst(a: ProcessStat, b: ProcessStat): number {
  return a.start - b.start || a.pid - b.pid;
}

/** The machine's processes, read incrementally. A scan never changes what an earlier one returned. */
export class ProcessTable {
  #entries = new Map<number, Entry>();
  /** The pids whose details the last scan has read, and that Berth has not changed since. */
  readonly #justRead = new Set<number>();
  #since = 0;

  constructor(private readonly options: TableOptions) {}

  scan({ since, reread }: ScanOptions): Table {
    const now = this.options.clock.elapsed();
    const entries = new Map<number, Entry>();
    this.#justRead.clear();
    this.#since = since;
    // If the system gives no list, that does not show that anything has ended.
    for (const pid of known(this.options.source.pids()) ?? this.#entries.keys()) {
      const old = this.#entries.get(pid);
      const complete = old?.details === 'settled' || (old?.details === 'absent' && old.info.start < since);
      const entry = complete && !reread(pid) ? old : this.#read(pid, old, since, now);
      if (entry) entries.set(pid, entry);
    }
    this.#confirmParents(entries, since, now);
    this.#entries = entries;
    return this.#rows();
  }

  /** Adds to the last scan whatever it did not read of these processes. It looks for no new ones. */
  complete(pids: readonly number[]): Table {
    const now = this.options.clock.elapsed();
    for (const pid of pids) {
      const old = this.#entries.get(pid);
      if (!old || this.#justRead.has(pid)) continue;
      this.forget(pid);
      const entry = this.#read(pid, old, this.#since, now);
      // The next holder of the pid is left to a scan, which also confirms its parent.
      if (entry?.info.start === old.info.start) this.#entries.set(pid, entry);
      else this.#entries.delete(pid);
    }
    return this.#rows();
  }

  /** The next scan reads everything about this process afresh. */
  forget(pid: number): void {
    const entry = this.#entries.get(pid);
    this.#justRead.delete(pid);
    if (entry?.details === 'absent') this.#entries.delete(pid);
    else if (entry) entry.details = 'stale';
  }

  #rows(): Table {
    const table = new Map<number, ProcessInfo>();
    for (const [pid, { info }] of this.#entries) table.set(pid, info);
    return table;
  }

  /** A new process is judged by its parent. A row that was read before it may be that of the last holder of the parent's pid. */
  #confirmParents(entries: Map<number, Entry>, since: number, now: number): void {
    const isNew = ({ info }: Entry): boolean => this.#entries.get(info.pid)?.info.start !== info.start;
    const newcomers = [...entries.values()].filter(isNew);
    const confirmed = new Set<number>();
    for (const { info } of newcomers) {
      const old = entries.get(info.ppid);
      if (!old || confirmed.has(info.ppid)) continue;
      confirmed.add(info.ppid);
      // A parent that this scan has read, and that has only exited since, still proves whose its child is.
      const wasReadNow = old !== this.#entries.get(info.ppid);
      if (wasReadNow && (this.options.source.stat(info.ppid) ?? old.info).start === old.info.start) continue;
      const parent = this.#read(info.ppid, old, since, now);
      if (parent) entries.set(info.ppid, parent);
      else entries.delete(info.ppid);
      if (!parent || !isNew(parent)) continue;
      newcomers.push(parent);
      // Its own parent may have been confirmed before this reading.
      confirmed.delete(parent.info.ppid);
    }
  }

  #read(pid: number, old: Entry | undefined, since: number, now: number): Entry | undefined {
    const { source, clock, variables, groupOf } = this.options;
    const stat = source.stat(pid);
    if (!stat) return undefined;
    if (stat.start < since) return { info: { argv: [], env: {}, ...stat }, details: 'absent' };
    const unchanged = old?.details !== 'absent' && old?.info.start === stat.start && old.info.name === stat.name;
    const same = unchanged ? old : undefined;
    if (same?.details === 'settled') return { ...same, info: { ...same.info, ...stat } };
    const argv = shorten(source.argv(pid));
    const details: Details = {
      argv,
      everydayProgram: findEverydayProgram(source, pid, { name: stat.name, argv }) ?? same?.info.everydayProgram,
      mark: readMark(source, pid),
      group: groupOf?.(pid),
      env: source.environment(pid, variables),
    };
    const after = source.stat(pid);
    // The details could be a successor's if the pid changed hands between the reads.
    if (after?.start !== stat.start) return undefined;
    this.#justRead.add(pid);
    const unclear = details.argv.length === 0 || after.name !== stat.name;
    const unclearSince = unclear ? (same?.unclearSince ?? now) : undefined;
    const midExec = unclearSince !== undefined && now - unclearSince < SETTLE_MS;
    // A large process has no arguments for the seconds that it takes to exit.
    if (details.argv.length === 0 && same) details.argv = [...same.info.argv];
    const age = Math.max(0, clock.now() - source.startedAt(stat.start));
    const settlesAt = same?.settlesAt ?? now + SETTLE_MS - age;
    // Node 20 builds an object ten times slower if it begins with a spread and then gains keys.
    const info = { midExec, ...stat, ...details };
    return { info, details: settlesAt > now || midExec ? 'stale' : 'settled', settlesAt, unclearSince };
  }
}
