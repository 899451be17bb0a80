import { rmdirSync, rmSync } from 'node:fs';
import { readCommandLine } from '../../../base/log/commands/command-line.js';
import { storedCommand } from '../../../base/log/commands/stored.js';
import { familyOf } from '../../../engine/families.js';
import { readMark } from '../../../engine/marks.js';
import { sessionOf } from '../../../engine/owner.js';
import { SPARE_LIST } from '../../../engine/spare-list.js';
import type { ProcessInfo } from '../../../engine/table.js';
import { bestEffort, DENIED, MISSING } from '../../../system/errors.js';
import { realPath, workspaceOf } from '../../../system/paths.js';
import { listedPids, processes, sameProcess } from '../../../system/processes.js';
import type { Identity } from '../../../system/types.js';
import { claimOf } from '../broker.js';
import type { Pool } from '../pool.js';
import type { BrokerRecord } from '../record.js';
import { newRecord } from '../start.js';
import { FOREIGN_KINDS, kindNamed } from './kinds.js';

function isForeignBroker(argv: readonly string[]): boolean {
  return FOREIGN_KINDS.some((kind) => kind.recognise(argv));
}

/** A record for another tool's broker that Berth has none for. It rests on the live process, never on the tool's notes. */
export function recordFor(pool: Pool, process: Identity): BrokerRecord | undefined {
  if (pool.live.some(({ record }) => sameProcess(record.process, process))) return undefined;
  const line = readCommandLine(process.pid);
  const stat = processes.stat(process.pid);
  if (!stat || !sameProcess(stat, process) || !processes.isNeighbour(process.pid)) return undefined;
  for (const kind of FOREIGN_KINDS) {
    const found = kind.recognise(line.argv);
    // A child that has forked and not yet run its own program looks the same.
    if (!found || kind.recognise(processes.argv(stat.ppid))?.socket === found.socket) continue;
    const record = newRecord(pool, {
      name: kind.name,
      workspace: workspaceOf(found.directory),
      process,
      socket: found.socket,
      command: storedCommand(line),
    });
    return { ...record, adopted: true, shutdown: kind.shutdown };
  }
  return undefined;
}

/** Whether a session is about to hand it over, or it is the business of a Berth with another state root. */
function isSpokenFor({ sessions, paths }: Pool, pid: number): boolean {
  const { BERTH_HOME: root } = processes.environment(pid, ['BERTH_HOME']);
  return !!sessions.get(sessionOf(readMark(processes, pid))) || (!!root && realPath(root) !== paths.root);
}

/** Other tools' brokers that no supervised session started. */
export function findOrphans(pool: Pool): { record: BrokerRecord; family: ProcessInfo[] }[] {
  // Reading arguments is the dear part, and what a session has started is handed over by that session.
  const { verdicts } = pool.engine.census.latest.judgement;
  const strangers = listedPids().filter((pid) => verdicts.get(pid)?.role !== 'member');
  const records = strangers.flatMap((pid) => {
    const process = isForeignBroker(processes.argv(pid)) && !isSpokenFor(pool, pid) ? processes.stat(pid) : undefined;
    return (process && recordFor(pool, process)) ?? [];
  });
  if (records.length === 0) return [];
  const since = Math.min(...records.map((record) => record.since));
  const { table } = pool.engine.census.survey({ thorough: true, since });
  return records.map((record) => ({
    record: { ...record, state: 'running' },
    family: familyOf(table, claimOf(record, [], SPARE_LIST)),
  }));
}

export function logOf({ name, socket }: BrokerRecord): string | null {
  return kindNamed(name)?.leftovers(socket)?.log ?? null;
}

/** Only the files that the tool is known to make, and their directory if that empties it. */
export function removeLeftovers({ name, socket }: BrokerRecord): void {
  const leftovers = kindNamed(name)?.leftovers(socket);
  if (!leftovers) return;
  for (const file of leftovers.files) bestEffort([...MISSING, ...DENIED], () => rmSync(file));
  bestEffort([...MISSING, ...DENIED, 'ENOTEMPTY'], () => rmdirSync(leftovers.directory));
}
