import { stopBroker } from '../../daemons/brokers/client.js';
import { stopHint } from '../../system/host.js';
import { plural } from '../../system/printable.js';
import { keep, stop, stopKept } from '../client.js';
import type { Row } from '../tree.js';

/** It holds its target from when it was asked, so that an update can't change what "yes" means. */
export interface Question {
  verb: string;
  subject: string;
  /** Resolves to a line for the user. */
  act(): Promise<string>;
}

/** A question, or why there is nothing to ask. */
export function askToStop({ kind, pid, stop: target }: Row): Question | string {
  if (!target && kind === 'process' && pid)
    return `Berth stops sessions and calls. For this one, run \`${stopHint(pid)}\`.`;
  if (!target) return 'Select a running session, call, broker, container or kept process to stop.';
  const act = async (): Promise<string> => {
    if (kind === 'broker') return `Stopped broker ${(await stopBroker(Number(target.id)))[0]?.name}.`;
    const { id, stopped, cleared } = await (target.kept ? stopKept(target.kept) : stop(target.id));
    if (cleared) return `Cleared ${id}.`;
    if (kind === 'container') return `Stopped ${target.subject}.`;
    return `Stopped ${id} (${plural(stopped.length, 'process', 'processes')}).`;
  };
  return { verb: 'Stop', subject: target.subject, act };
}

/** Keeping can't be undone, and in other programs its key moves up. */
export function askToKeep({ kind, state, text, keep: pids = [] }: Row): Question | string {
  if (pids.length === 0) {
    return kind === 'process' || (kind === 'kept' && state !== 'ended')
      ? 'It is kept already.'
      : 'Select a call, a process or a nested session to keep.';
  }
  const act = async (): Promise<string> => {
    for (const pid of pids) await keep(pid);
    return `Kept: pid ${pids.join(', ')} will stay until it is stopped.`;
  };
  return { verb: 'Keep', subject: text, act };
}
