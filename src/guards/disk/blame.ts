// The two ways in which a command can fill a file system without being seen to hold a growing file.
import type { Table } from '../../engine/table.js';
import type { Written } from '../../system/disk-types.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { identityKey } from '../../system/processes.js';
import type { Account } from './account.js';
import { matchesLoss } from './rule.js';
import type { Writer } from './writers.js';

/** A copy is about as large as what was printed. An agent may escape the text, and a terminal adds to it. */
const COPY_RATIO = { least: 1 / 2, most: 4 } as const;

export interface Followed {
  writer: Writer;
  account: Account;
}

/** An agent that reads a call's output from a pipe may save it. What its files gain then goes to the call that prints as much. */
export function blameCopies(followed: readonly Followed[]): void {
  for (const { account } of followed) account.copies = [];
  for (const agent of followed.filter(({ writer, account }) => !writer.unit && account.latest > 0)) {
    const [loudest] = followed
      .filter(({ writer, account }) => account.written && writer.unit && writer.session === agent.writer.session)
      .map(({ writer, account }) => ({ account, printed: account.counter.printed(writer.processes) - account.latest }))
      .sort((a, b) => b.printed - a.printed);
    const ratio = (loudest?.printed ?? 0) / agent.account.latest;
    if (!loudest || ratio < COPY_RATIO.least || ratio > COPY_RATIO.most) continue;
    loudest.account.latest += agent.account.latest;
    loudest.account.copies = [...agent.account.credits.values()];
    agent.account.latest = 0;
  }
}

interface Count extends Written {
  belongsToSuspect: boolean;
}

/** A script closes each file at once. A loss is then put down to the one writer on the machine whose count matches it. */
export class ClosedFiles {
  /** Every process's count at the last look, if that look needed them. */
  #counts: Map<string, Count> | undefined;
  /** What the looks so far have put down to one writer, without comparing it with every other process. */
  #unconfirmed: { account: Account; bytes: number } | undefined;

  constructor(
    private readonly source: DiskSource,
    private readonly inMemory: boolean,
  ) {}

  get awaitsSecondLook(): boolean {
    return !!this.#unconfirmed && !!this.#counts;
  }

  /** Reading every process is dear, so it waits until the writer has taken as much as is left above the stop. */
  blame(followed: readonly Followed[], table: Table, { loss, left }: { loss: number; left: number }): void {
    const [earlier, unconfirmed] = [this.#counts, this.#unconfirmed];
    [this.#counts, this.#unconfirmed] = [undefined, undefined];
    const unexplained = followed.reduce((rest, { account }) => rest - account.latest, loss);
    const matches = (written: Written | undefined): boolean => !!written && matchesLoss(written, loss, this.inMemory);
    const suspect = followed.find(({ writer, account }) => writer.unit && matches(account.written));
    if (!suspect || unexplained < loss / 4) return;
    const { account } = suspect;
    const pending = unconfirmed?.account === account ? unconfirmed.bytes : 0;
    if (earlier || pending + unexplained >= left) this.#counts = this.#readCounts(table, suspect.writer);
    if (!earlier) {
      this.#unconfirmed = { account, bytes: pending + unexplained };
      return;
    }
    if (this.#hasRival(earlier, loss)) return;
    account.latest += unexplained;
    account.before += pending;
  }

  #hasRival(earlier: ReadonlyMap<string, Count>, loss: number): boolean {
    const counts = this.#counts ?? new Map<string, Count>();
    const matches = ([key, now]: [string, Count]): boolean =>
      !now.belongsToSuspect && matchesLoss(rise(earlier.get(key), now), loss, this.inMemory);
    // The last writes of a process that has exited are lost in its parent's count, among all that it wrote before.
    const leftUnread = ([key, before]: [string, Count]): boolean =>
      !before.belongsToSuspect && !counts.has(key) && before.toAnything >= loss / 2;
    return [...counts].some(matches) || [...earlier].some(leftUnread);
  }

  #readCounts(table: Table, suspect: Writer): Map<string, Count> {
    const own = new Set(suspect.processes.map(identityKey));
    const counts = new Map<string, Count>();
    for (const one of table.values()) {
      const written = this.source.written(one.pid);
      if (written) counts.set(identityKey(one), { ...written, belongsToSuspect: own.has(identityKey(one)) });
    }
    return counts;
  }
}

function rise(before: Written | undefined, now: Written): Written {
  return {
    toDisk: now.toDisk === undefined ? undefined : now.toDisk - (before?.toDisk ?? 0),
    toAnything: now.toAnything - (before?.toAnything ?? 0),
    operations: now.operations - (before?.operations ?? 0),
  };
}
