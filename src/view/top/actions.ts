import { stopBroker } from '../../library/brokers.js';
import { keep, stop } from '../../library/sessions.js';
import { plural } from '../../text/printable.js';
import type { Row } from '../tree.js';

/** Each action resolves to a line for the user. */
export async function stopRow(row: Row): Promise<string> {
  if (row.kind === 'broker') {
    const [broker] = await stopBroker(Number(row.stop?.id));
    return `Stopped broker ${broker?.name}.`;
  }
  const { id, stopped } = await stop(row.stop?.id ?? '');
  return `Stopped ${id} (${plural(stopped.length, 'process', 'processes')}).`;
}

export function whyNotStop({ kind, pid }: Row): string {
  return kind === 'process'
    ? `No call started this process. Stop its session, or run \`kill ${pid}\`.`
    : 'Select a session, call or broker to stop.';
}

export async function keepRow({ keep: pids = [], kind }: Row): Promise<string> {
  if (pids.length === 0) {
    return kind === 'process' ? 'It is kept already.' : 'Select a call, a process or a nested session to keep.';
  }
  for (const pid of pids) await keep(pid);
  return `Kept: pid ${pids.join(', ')} will outlive the session.`;
}
