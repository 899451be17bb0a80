import { readCommandLine } from '../../base/log/commands/command-line.js';
import { storedCommand } from '../../base/log/commands/stored.js';
import { BROKER_NAME } from '../../base/protocol/messages/brokers.js';
import { readMark } from '../../engine/marks.js';
import { GATE_PID } from '../../system/gate.js';
import { processes } from '../../system/processes.js';
import type { ProcessStat } from '../../system/types.js';
import { type Broker, titleOf } from './broker.js';
import { hasProcesses } from './lifecycle.js';
import { logPath, removeStrayFiles } from './output.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';
import { addressOf } from './start.js';

/** The starter of a broker whose record was made up from its process. */
const LOST = 'unknown';

function mergeHolders({ holders }: BrokerRecord, from: BrokerRecord): void {
  holders.push(...from.holders.filter(({ session }) => !holders.some((holder) => holder.session === session)));
}

/** A crash, or a second supervisor, can leave two records under one name. The newest run has the socket. */
function keepNewest(pool: Pool, { record }: Broker): void {
  const runs = pool.named(record).filter((run) => !run.record.adopted);
  const [newest, ...older] = runs.sort((a, b) => b.record.since - a.record.since);
  for (const run of older) {
    if (newest) mergeHolders(newest.record, run.record);
    if (hasProcesses(run.record.state)) pool.apply(run, 'unwanted', 'a newer run has taken its place');
    else pool.forget(run);
  }
}

/** Takes over the records that another supervisor left. */
export function recoverRecords(pool: Pool): void {
  const rebuilt = (mark: number): boolean => pool.brokers.get(mark)?.record.starter === LOST;
  for (const record of pool.store.load((mark) => pool.brokers.has(mark) && !rebuilt(mark))) {
    const broker = pool.brokers.get(record.mark);
    if (record.state === 'gone') pool.store.remove(record.mark);
    else if (!broker) keepNewest(pool, pool.add(record));
    else if (record.starter !== LOST) {
      // The supervisor that lost its directory has written what it knew.
      const { terms, edition, replaced, shutdown, starter } = record;
      Object.assign(broker.record, { terms, edition, replaced, shutdown, starter });
      mergeHolders(broker.record, record);
      Object.assign(broker, { shutdown, written: undefined });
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
  const record = pool.newRecord({ name, workspace, process, socket, command: storedCommand(line) });
  keepNewest(pool, pool.add({ ...record, mark, state: 'running', starter: LOST }));
  const message = `found ${titleOf(record)} (pid ${process.pid}), whose record was lost`;
  pool.log(record, { event: 'repaired', message });
}

/** Finds brokers that have no record by the tag on their processes. They have no holders until someone asks again. */
export function recoverProcesses(pool: Pool): void {
  const tagged = processes.pids().flatMap((pid) => {
    const owner = readMark(processes, pid);
    const mark = owner?.kind === 'broker' ? owner.mark : undefined;
    const process = mark === undefined ? undefined : processes.stat(pid);
    return mark !== undefined && process ? { mark, process } : [];
  });
  for (const { mark, process } of tagged) {
    if (!pool.brokers.has(mark)) rebuild(pool, process, mark);
  }
  removeStrayFiles(
    pool.paths.state,
    [...pool.brokers.values()].map(({ record }) => logPath(pool.paths.state, record)),
  );
}
