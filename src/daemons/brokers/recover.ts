import { join } from 'node:path';
import { readCommandLine } from '../../base/log/commands/command-line.js';
import { storedCommand } from '../../base/log/commands/stored.js';
import { removeOldFiles } from '../../base/log/output-files.js';
import { BROKER_NAME } from '../../base/protocol/messages/brokers.js';
import { readMark } from '../../engine/marks.js';
import { GATE_PID } from '../../system/gate-pid.js';
import { UNKNOWN } from '../../system/reading.js';
import type { ProcessStat } from '../../system/types.js';
import { loadOfRealm } from '../record.js';
import { type Broker, logPath, titleOf } from './broker.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';
import { addressOf, newRecord } from './start.js';
import { hasProcesses } from './states.js';

/** The starter of a broker whose record was made up from its process. */
const LOST = 'unknown';
const STRAY_FILE_MS = 7 * 24 * 3600_000;

function mergeHolders({ holders }: BrokerRecord, from: BrokerRecord): void {
  holders.push(...from.holders.filter(({ session }) => !holders.some((holder) => holder.session === session)));
}

/** A crash, or a second supervisor, can leave two records under one name. The newest run has the socket. */
function keepNewest(pool: Pool, { record }: Broker): void {
  const runs = pool.named(record).filter((run) => !run.record.adopted);
  const [newest, ...older] = runs.sort((a, b) => b.record.since - a.record.since);
  for (const run of older) {
    if (newest) mergeHolders(newest.record, run.record);
    if (hasProcesses(run.record.state)) pool.apply(run, 'unwanted', { kind: 'superseded' });
    else pool.remove(run);
  }
}

/** Takes over the records that another supervisor left. */
export function recoverRecords(pool: Pool): void {
  const { records } = pool.options;
  const isKnown = (mark: number): boolean => (pool.get(mark)?.record.starter ?? LOST) !== LOST;
  for (const record of loadOfRealm(records, pool.engine.source, isKnown)) {
    const rebuilt = pool.get(record.mark);
    if (record.state === 'gone') records.remove(String(record.mark));
    else if (!rebuilt) keepNewest(pool, pool.add(record));
    else if (record.starter !== LOST) {
      // The supervisor that lost its directory has written what it knew.
      const { terms, edition, replaced, shutdown, starter } = record;
      Object.assign(rebuilt.record, { terms, edition, replaced, shutdown, starter });
      mergeHolders(rebuilt.record, record);
      rebuilt.shutdown = shutdown;
    }
  }
}

function rebuild(pool: Pool, process: ProcessStat, mark: number): void {
  const line = readCommandLine(process.pid);
  const { BERTH_BROKER_NAME: name = '', BERTH_BROKER_WORKSPACE: workspace = '' } = line.env;
  const socket = addressOf(pool, { name, workspace });
  // Any other address is another state directory's.
  if (!BROKER_NAME.test(name) || line.env.BERTH_BROKER_SOCKET !== socket) return;
  // What a broker started and its stop spared still has the tag.
  if (line.env[GATE_PID] !== String(process.pid)) return;
  const record = newRecord(pool, { name, workspace, process, socket, command: storedCommand(line) });
  keepNewest(pool, pool.add({ ...record, mark, state: 'running', starter: LOST }));
  const message = `found ${titleOf(record)} (pid ${process.pid}), whose record was lost`;
  pool.log(record, { event: 'repaired', message });
}

/** Finds brokers that have no record by the tag on their processes. They have no holders until someone asks again. */
export function recoverProcesses(pool: Pool): void {
  const { source } = pool.engine;
  const pids = source.pids();
  if (pids === UNKNOWN) return;
  for (const pid of pids) {
    const owner = readMark(source, pid);
    if (owner?.kind !== 'broker' || pool.get(owner.mark)) continue;
    const process = source.stat(pid);
    if (process) rebuild(pool, process, owner.mark);
  }
  // A reboot or a crash can leave a log without a record.
  const logs = pool.all.map(({ record }) => logPath(pool.paths.state, record));
  const isWanted = (file: string): boolean => file.endsWith('.json') || logs.some((log) => file.startsWith(log));
  removeOldFiles(join(pool.paths.state, 'brokers'), STRAY_FILE_MS, isWanted);
}
