// `berth stop` of a kept name or of a port.
import type { Stopped } from '../../base/protocol/messages/kept.js';
import type { Named } from '../../base/protocol/messages/sessions.js';
import { resolveName } from '../../base/text/names.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { knownName } from '../../engine/names.js';
import { BerthError } from '../../system/errors.js';
import { sameProcess } from '../../system/processes.js';
import type { SessionsAndKept } from '../parts.js';
import { stopOnRequest } from '../stops.js';
import { findEntry, findServer, refreshKept, type SessionProcesses, workersOf } from './targets.js';

async function stopEntry({ store, kept, engine }: SessionsAndKept, entry: KeptEntry): Promise<Stopped> {
  const { record, family } = entry;
  const inside = store.all.find((session) => family.some((member) => sameProcess(member, session.record.agent)));
  if (inside && record.stay.kind === 'spared') {
    const { id } = inside.record;
    throw new BerthError(
      'refused',
      `the agent of session ${id} runs under ${record.name}, so it was left alone. Run \`berth stop ${id}\` first.`,
    );
  }
  const { stopped, survivors } = await engine.enforcer.stop(kept.stopAction(entry, { kind: 'requested' }));
  if (survivors.length > 0) {
    const pids = survivors.map((survivor) => survivor.process.pid).join(', ');
    throw new BerthError('survived', `could not stop all of ${record.name}: pid ${pids} lives on. See \`berth log\`.`);
  }
  return { id: record.name, stopped: stopped.map((one) => ({ pid: one.process.pid, name: knownName(one.process) })) };
}

/** A call that runs nothing else is stopped as a whole. Another server that it started is left alone. */
function stopMembers(parts: SessionsAndKept, { session, call, processes }: SessionProcesses): Promise<Named[]> {
  const inCall = workersOf(parts, session).filter((member) => member.call === call);
  const isWholeCall = call !== undefined && inCall.length === processes.length;
  return stopOnRequest(parts, session, isWholeCall ? { call } : { call, only: processes });
}

/** Takes a kept process that died unasked off the list. */
export function clearEnded({ kept }: SessionsAndKept, name: string, workspace: string): Stopped {
  kept.ended.clear(name, workspace);
  return { id: name, stopped: [], cleared: true };
}

/** Null if the word is for sessions and calls to answer to. */
export async function stopTarget(parts: SessionsAndKept, word: string, directory: string): Promise<Stopped | null> {
  if (word.startsWith(':') || parts.kept.all.length > 0) refreshKept(parts);
  if (word.startsWith(':')) {
    const server = findServer(parts, word);
    if (server.kind === 'entry') return stopEntry(parts, server.entry);
    return { id: word, stopped: await stopMembers(parts, server) };
  }
  if (parts.store.all.some(({ record }) => record.id === word || String(record.agent.pid) === word)) return null;
  // One that has ended in this workspace must not pass for its running namesake in another.
  if (parts.kept.ended.named(word, directory)) return clearEnded(parts, word, directory);
  const entry = findEntry(parts, word, { directory });
  if (entry) return stopEntry(parts, entry);
  const candidates = parts.kept.ended.all.map((one) => ({ ...one, kind: 'kept' }) as const);
  const ended = resolveName(word, candidates, { directory });
  return ended ? clearEnded(parts, ended.name, ended.workspace) : null;
}
