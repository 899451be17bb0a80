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
import { brokerFiles, PLUGIN_NAME, recogniseBroker, SHUTDOWN_LINE } from './codex-plugin.js';

/** A record for a broker of the plugin's that has none. It rests on the live process, never on the plugin's notes. */
export function recordFor(pool: Pool, process: Identity): BrokerRecord | undefined {
  if (pool.live.some(({ record }) => sameProcess(record.process, process))) return undefined;
  const line = readCommandLine(process.pid);
  const stat = processes.stat(process.pid);
  if (!stat || !sameProcess(stat, process) || !processes.isNeighbour(process.pid)) return undefined;
  const found = recogniseBroker(line.argv);
  // A child that has forked and not yet run its own program looks the same.
  if (!found || recogniseBroker(processes.argv(stat.ppid))?.socket === found.socket) return undefined;
  const place = { name: PLUGIN_NAME, workspace: workspaceOf(found.directory), socket: found.socket };
  const record = newRecord(pool, { ...place, process, command: storedCommand(line) });
  return { ...record, adopted: true, shutdown: SHUTDOWN_LINE };
}

/** Whether a session is about to hand it over, or it is the business of a Berth with another state root. */
function isSpokenFor({ sessions, paths }: Pool, pid: number): boolean {
  const { BERTH_HOME: root } = processes.environment(pid, ['BERTH_HOME']);
  return !!sessions.get(sessionOf(readMark(processes, pid))) || (!!root && realPath(root) !== paths.root);
}

/** The plugin's brokers that no supervised session started. */
export function findOrphans(pool: Pool): { record: BrokerRecord; family: ProcessInfo[] }[] {
  // Reading arguments is the dear part, and what a session has started is handed over by that session.
  const { verdicts } = pool.engine.census.latest.judgement;
  const strangers = listedPids().filter((pid) => verdicts.get(pid)?.role !== 'member');
  const records = strangers.flatMap((pid) => {
    const process = recogniseBroker(processes.argv(pid)) && !isSpokenFor(pool, pid) ? processes.stat(pid) : undefined;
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

/** Only the files that the plugin is known to make, and their directory if that empties it. */
export function removeLeftovers({ socket }: BrokerRecord): void {
  const files = brokerFiles(socket);
  if (!files) return;
  for (const file of [files.pidFile, files.log]) bestEffort([...MISSING, ...DENIED], () => rmSync(file));
  bestEffort([...MISSING, ...DENIED, 'ENOTEMPTY'], () => rmdirSync(files.directory));
}
