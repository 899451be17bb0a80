import * as v from 'valibot';
import type { Listing } from '../../base/protocol/messages/listing.js';
import type { Named } from '../../base/protocol/messages/sessions.js';
import { resolveName } from '../../base/text/names.js';
import { listKept } from '../../daemons/kept/listing.js';
import { listSession } from '../../sessions/listing/list.js';
import { SessionRecordSchema } from '../../sessions/record.js';
import type { Session } from '../../sessions/session.js';
import { stopOnRequest } from '../../sessions/stops.js';
import { BerthError } from '../../system/errors.js';
import { isAlive, isSandboxed } from '../../system/processes.js';
import { checkParams } from '../dispatch.js';
import type { ContainerService } from './container.js';
import type { Context, Operations } from './service.js';

type SessionOperation = `session.${'list' | 'totals' | 'stop' | 'inherit'}`;

/** The operations by which a user sees and steers sessions. */
export function sessionOperations(
  { engine, guards, sessions, alerts, recorder, paths }: Context,
  containers: ContainerService,
): Operations<SessionOperation> {
  const { store } = sessions;

  function findSession(word: string): Session {
    const candidates = store.all.map((session) => {
      const { id, agent } = session.record;
      // Folders and paths are for the client to resolve, which knows where the user is.
      return { kind: 'session' as const, id, pid: agent.pid, workspace: '', session };
    });
    const found = resolveName(word, candidates, { directory: paths.state });
    if (found) return found.session;
    const fault = `there is no session ${word}, and nothing is kept under that name`;
    throw new BerthError('not-found', `${fault}. Find the id with \`berth ps\`.`);
  }

  async function stop(id: string, timeoutMs?: number): Promise<{ id: string; stopped: Named[] }> {
    const [, name = id, number] = /^(.*)\.(\d+)$/.exec(id) ?? [];
    engine.passNow();
    const session = findSession(name);
    if (number === undefined) {
      if (timeoutMs) store.apply(session, 'stop', { kind: 'timed-out', timeoutMs }, { onRequest: true });
      const stopped = await stopOnRequest(sessions, session);
      if (session.record.launcher?.pid !== session.record.agent.pid && isAlive(session.record.agent, engine.source))
        throw new BerthError('survived', `could not stop the agent of ${id}. See \`berth log\` and \`berth doctor\`.`);
      return {
        id: session.record.id,
        stopped: [...new Map([...stopped, ...session.report.stopped].map((one) => [one.pid, one])).values()],
      };
    }
    if (!session.calls.all.has(Number(number))) {
      throw new BerthError('not-found', `nothing of call ${id} is running. Find the id with \`berth ps\`.`);
    }
    return { id, stopped: await stopOnRequest(sessions, session, { call: Number(number) }) };
  }

  return {
    'session.list': async (): Promise<Listing> => {
      const running = await containers.list();
      if (store.size > 0 || sessions.kept.all.length > 0) engine.passNow();
      return {
        sessions: store.all.map((session) => listSession(sessions, session)),
        kept: listKept(sessions.kept),
        containers: running,
        alerts: alerts.all,
        filesInMemory: guards.filesInMemory(),
      };
    },
    'session.totals': () => recorder.inMemory,
    'session.stop': ({ id, timeoutMs }) => stop(id, timeoutMs),
    'session.inherit': ({ records }, caller): null => {
      // A record says whom to signal, so no sandbox may send one.
      if (!isSandboxed(caller.pid)) store.recover(checkParams(v.array(SessionRecordSchema), records));
      return null;
    },
  };
}
