import type { Checked } from '../client/operations.js';
import { settingsFor } from '../config/parse.js';
import { containFault } from '../log/faults.js';
import { hasAgent } from '../sessions/lifecycle.js';
import { PORT_VARIABLE } from '../sessions/ports/variables.js';
import type { Session } from '../sessions/session.js';
import {
  conversationsOf,
  type Ending,
  endingOf,
  readEndings,
  saveEnding,
  stoppedSince,
} from '../sessions/telling/endings.js';
import { describeStopped, writeNote } from '../sessions/telling/note.js';
import type { Context, Service } from './service.js';

const CONVERSATIONS_REMEMBERED = 16;

/** Writes the note for each session's model, and keeps what a resumed conversation will have to be told. */
export function noteService({ sessions: { store }, config, paths }: Context): Service<'session.note'> {
  store.onChange((session) => {
    const { id, state, notes } = session.record;
    if (state !== 'ended' || notes.conversations === undefined) return;
    containFault('noting what a session left', () => saveEnding(paths.state, endingOf(session)), id);
  });

  function findEnding({ record }: Session, { conversation, resumed }: Checked<'session.note'>): Ending | undefined {
    if (!conversation && !resumed) return undefined;
    const underWay = store.all.filter((other) => other.record.state === 'stopping').map(endingOf);
    return [...readEndings(paths.state), ...underWay].findLast(
      ({ kind, workspace, conversations }) =>
        kind === record.kind && (conversation ? conversations.includes(conversation) : workspace === record.workspace),
    );
  }

  /** Even an empty list marks the session as one whose ending is worth keeping. */
  function rememberConversation(session: Session, conversation: string | undefined): void {
    const all = new Set([...conversationsOf(session), ...(conversation ? [conversation] : [])]);
    const conversations = [...all].slice(-CONVERSATIONS_REMEMBERED).join(' ');
    store.update(session, { notes: { ...session.record.notes, conversations } });
  }

  return {
    operations: {
      'session.note'(request): string | null {
        const session = store.get(request.id);
        if (!session || !hasAgent(session.record.state)) return null;
        const { kind, workspace, ports, launcher } = session.record;
        if (!settingsFor(config(), kind, workspace).model.note) return null;
        rememberConversation(session, request.conversation);
        const ending = findEnding(session, request);
        const stopped = ending ? stoppedSince(ending) : [];
        // A note that is given at launch does not reach a conversation that began earlier, but a call's output does.
        if (request.resumed && stopped.length > 0) {
          session.calls.leaveLine(`berth: ${describeStopped(stopped, 'the last session here')}`);
        }
        return writeNote({
          port: ports && { first: ports.first, isExported: !!launcher && ports.names.includes(PORT_VARIABLE) },
          stopped,
        });
      },
    },
  };
}
