// `berth stop` of a kept name or of a port.
import type { Stopped } from '../../base/protocol/messages/kept.js';
import type { Named } from '../../base/protocol/messages/sessions.js';
import { stopKept } from '../../daemons/kept/stop.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { knownName } from '../../engine/names.js';
import { BerthError } from '../../system/errors.js';
import { sameProcess } from '../../system/processes.js';
import type { SessionParts } from '../parts.js';
import { orderStop, stopCall } from '../stops.js';
import { STOPPED_ON_REQUEST } from '../telling/requested-stop.js';
import { findNamed, findServer, refreshKept, type SessionTarget, type Target, workersOf } from './targets.js';

export { STOPPED_ON_REQUEST };

async function stopEntry({ store, kept }: SessionParts, entry: KeptEntry): Promise<Stopped> {
  const { record, family } = entry;
  const inside = store.all.find((session) => family.some((member) => sameProcess(member, session.record.agent)));
  if (inside && record.stay.kind === 'spared') {
    const { id } = inside.record;
    throw new BerthError(
      'refused',
      `the agent of session ${id} runs under ${record.name}, so it was left alone. Run \`berth stop ${id}\` first.`,
    );
  }
  const { stopped, survivors } = await stopKept(kept, entry, STOPPED_ON_REQUEST);
  if (survivors.length > 0) {
    const pids = survivors.map((survivor) => survivor.process.pid).join(', ');
    throw new BerthError('survived', `could not stop all of ${record.name}: pid ${pids} lives on. See \`berth log\`.`);
  }
  return { id: record.name, stopped: stopped.map((one) => ({ pid: one.process.pid, name: knownName(one.process) })) };
}

/** A call that runs nothing else is stopped as a whole. Another server that it started is left alone. */
function stopMembers(parts: SessionParts, { session, call, processes }: SessionTarget): Promise<Named[]> {
  const inCall = workersOf(parts, session).filter((member) => member.call === call);
  return call !== undefined && inCall.length === processes.length
    ? stopCall(parts, session, call, STOPPED_ON_REQUEST)
    : orderStop(parts, session, { call, helper: processes, reason: STOPPED_ON_REQUEST });
}

function findTarget(parts: SessionParts, word: string, workspace: string): Target | undefined {
  if (word.startsWith(':')) return findServer(parts, word);
  if (parts.store.all.some(({ record }) => record.id === word || String(record.agent.pid) === word)) return undefined;
  const byPid = parts.kept.all.find(({ record }) => String(record.process.pid) === word);
  const entry = byPid ?? findNamed(parts, word, workspace);
  return entry && { kind: 'entry', entry };
}

/** Null if the word is for sessions and calls to answer to. */
export async function stopTarget(parts: SessionParts, word: string, workspace: string): Promise<Stopped | null> {
  if (word.startsWith(':') || parts.kept.all.length > 0) refreshKept(parts);
  const target = findTarget(parts, word, workspace);
  if (!target) return null;
  return target.kind === 'entry'
    ? stopEntry(parts, target.entry)
    : { id: word, stopped: await stopMembers(parts, target) };
}
