import { settingsFor } from '../../base/config/parse.js';
import { containFault } from '../../base/log/faults.js';
import type { Checked } from '../../base/protocol/operations.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { hasAgent } from '../../sessions/life/states.js';
import type { Session } from '../../sessions/session.js';
import {
  conversationsOf,
  type Ending,
  endingOf,
  readEndings,
  saveEnding,
  stoppedSince,
} from '../../sessions/telling/endings.js';
import { describeRunning, describeStopped, type Program, writeNote } from '../../sessions/telling/note.js';
import { isAlive } from '../../system/processes.js';
import { known } from '../../system/reading.js';
import { listeningPorts } from '../../system/sockets.js';
import type { Context, Service } from './service.js';

const CONVERSATIONS_REMEMBERED = 16;

/** Writes the note for each session's model, and keeps what a resumed conversation will have to be told. */
export function noteService({ sessions: { store, kept }, config, paths }: Context): Service<'session.note'> {
  function onSessionChange(session: Session): void {
    const { id, state, notes } = session.record;
    if (state !== 'ended' || notes.conversations === undefined) return;
    containFault('noting what a session left', () => saveEnding(paths.state, endingOf(session)), id);
  }

  function findEnding(session: Session, { conversation, resumed }: Checked<'session.note'>): Ending | undefined {
    // A conversation asks again after each compaction, when what was stopped may be running again.
    if (conversation ? conversationsOf(session).includes(conversation) : !resumed) return undefined;
    const { record } = session;
    // Where no hook names the conversations, the workspace's last session stands for the one that is resumed.
    const matches = ({ workspace, conversations }: Ending): boolean =>
      conversation
        ? conversations.includes(conversation)
        : conversations.length === 0 && workspace === record.workspace;
    const underWay = store.all.filter((other) => other.record.state === 'stopping').map(endingOf);
    return [...readEndings(paths.state), ...underWay].findLast(
      (ending) => ending.kind === record.kind && matches(ending),
    );
  }

  /** Even an empty list marks the session as one whose ending is worth keeping. */
  function rememberConversation(session: Session, conversation: string | undefined): void {
    const all = new Set([...conversationsOf(session), ...(conversation ? [conversation] : [])]);
    const conversations = [...all].slice(-CONVERSATIONS_REMEMBERED).join(' ');
    store.updateSoon(session, { notes: { ...session.record.notes, conversations } });
  }

  /** Servers come first. A spared daemon with no port, such as a key agent, is nothing to reuse. */
  function runningIn(workspace: string): Program[] {
    const entries = kept.all.filter(
      ({ record }) => record.workspace === workspace && record.state === 'staying' && isAlive(record.process),
    );
    if (entries.length === 0) return [];
    const pidsOf = ({ record, family }: KeptEntry): number[] => [record.process, ...family].map(({ pid }) => pid);
    const byPid = known(listeningPorts(entries.flatMap(pidsOf)))?.byPid;
    const programs = entries.flatMap((entry) => {
      const ports = [...new Set(pidsOf(entry).flatMap((pid) => [...(byPid?.get(pid) ?? [])]))];
      return ports.length > 0 || entry.record.stay.kind !== 'spared' ? { name: entry.record.name, ports } : [];
    });
    return programs.sort((a, b) => b.ports.length - a.ports.length);
  }

  return {
    onSessionChange,
    operations: {
      'session.note'(request): string | null {
        const session = store.get(request.id);
        if (!session || !hasAgent(session.record.state)) return null;
        const { kind, workspace, ports, noLinger, lingerMs, finishMs } = session.record;
        if (!settingsFor(config(), kind, workspace).model.note) return null;
        const ending = findEnding(session, request);
        rememberConversation(session, request.conversation);
        const stopped = ending ? stoppedSince(ending) : [];
        const running = runningIn(workspace);
        // A note that is given at launch does not reach a conversation that began earlier, but a call's output does.
        if (request.resumed && stopped.length > 0) {
          session.calls.leaveLine(`berth: ${describeStopped(stopped, 'since the last session here ended')}`);
        }
        if (request.resumed && running.length > 0) session.calls.leaveLine(`berth: ${describeRunning(running)}`);
        return writeNote({
          port: ports?.first,
          stopped,
          running,
          stopsAll: noLinger || lingerMs + finishMs === 0,
        });
      },
    },
  };
}
