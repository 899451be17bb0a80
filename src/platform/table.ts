import { processes } from './processes.js';
import type { ProcessStat, Tag } from './types.js';

/** What is dear to read and seldom changes. */
interface Details {
  /** The words of the command line, cut short: enough to match a name. */
  argv: string[];
  tag?: Tag;
  cgroup?: string;
  /** Only the variables that the table was asked to read. */
  env: Record<string, string>;
  /** Read in the middle of an exec or an exit, when its name and arguments need not belong together. */
  blurred?: boolean;
}

export type ProcessInfo = ProcessStat & Details;

interface Entry {
  info: ProcessInfo;
  /** Details are read again until this time, since a new process is about to exec, retag or retitle itself. */
  settlesAt: number;
  detailed: boolean;
  /** Since when every reading has been unclear. One that stays so is as good as it will get. */
  unclearSince?: number;
}

export interface ScanOptions {
  /** Details are read only for processes that started at or after this. */
  since: number;
  /** Whether a process seen before must be read again. Others are taken from the last scan. */
  reread: (pid: number) => boolean;
}

const SETTLE_MS = 1000;
const ARGV_CHARACTERS = 4096;

function shortArgv(pid: number): string[] {
  const words = processes.argv(pid);
  let room = ARGV_CHARACTERS;
  return words.flatMap((word) => {
    if (room <= 0) return [];
    room -= word.length + 1;
    // Copied, because a slice would keep a whole inlined script alive.
    return [Buffer.from(word.slice(0, 1024)).toString()];
  });
}

/** The machine's processes, read incrementally. */
export class ProcessTable {
  #entries = new Map<number, Entry>();

  constructor(private readonly markers: readonly string[]) {}

  scan({ since, reread }: ScanOptions): Map<number, ProcessInfo> {
    const now = performance.now();
    const entries = new Map<number, Entry>();
    const table = new Map<number, ProcessInfo>();
    for (const pid of processes.pids()) {
      const old = this.#entries.get(pid);
      const current = old && old.settlesAt === 0 && (old.detailed || old.info.start < since) && !reread(pid);
      const entry = current ? old : this.#read(pid, old, since, now);
      if (!entry) continue;
      entries.set(pid, entry);
      table.set(pid, entry.info);
    }
    this.#entries = entries;
    return table;
  }

  /** The next scan reads everything about this process afresh. */
  forget(pid: number): void {
    const entry = this.#entries.get(pid);
    if (entry) entry.settlesAt ||= 1;
  }

  #read(pid: number, old: Entry | undefined, since: number, now: number): Entry | undefined {
    const stat = processes.stat(pid);
    if (!stat) return undefined;
    if (stat.start < since) return { info: { ...stat, argv: [], env: {} }, settlesAt: 0, detailed: false };
    const same = old?.detailed && old.info.start === stat.start && old.info.name === stat.name ? old : undefined;
    if (same?.settlesAt === 0) {
      Object.assign(same.info, stat);
      return same;
    }
    const details: Details = {
      argv: shortArgv(pid),
      tag: processes.tag(pid),
      cgroup: processes.cgroup(pid),
      env: processes.environment(pid, this.markers),
    };
    const after = processes.stat(pid);
    // The details could be a successor's if the pid changed hands between the reads.
    if (after?.start !== stat.start) return undefined;
    const unclear = details.argv.length === 0 || after.name !== stat.name;
    const unclearSince = unclear ? (same?.unclearSince ?? now) : undefined;
    const blurred = unclearSince !== undefined && now - unclearSince < SETTLE_MS;
    // A large process has no arguments for the seconds that it takes to exit.
    if (details.argv.length === 0 && same) details.argv = [...same.info.argv];
    const age = Date.now() - processes.startedAt(stat.start);
    const settlesAt = same ? same.settlesAt : now + SETTLE_MS - Math.max(age, 0);
    const info = { ...stat, ...details, blurred };
    return { info, settlesAt: settlesAt > now || blurred ? Math.max(settlesAt, 1) : 0, detailed: true, unclearSince };
  }
}
