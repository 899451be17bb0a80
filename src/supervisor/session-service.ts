import * as v from 'valibot';
import type { Listing } from '../base/protocol/messages/listing.js';
import type { Named } from '../base/protocol/messages/sessions.js';
import { listKept } from '../daemons/kept/listing.js';
import { STOPPED_ON_REQUEST } from '../sessions/keeping/stop-target.js';
import { listSession } from '../sessions/listing.js';
import { SessionRecordSchema } from '../sessions/record.js';
import type { Session } from '../sessions/session.js';
import { orderStop, stopCall } from '../sessions/stops.js';
import { sweepAgentIndex } from '../sessions/wrapper-files.js';
import { BerthError } from '../system/errors.js';
import { isSandboxed } from '../system/sandbox.js';
import type { ContainerService } from './container-service.js';
import { checkParams } from './dispatch.js';
import type { Context, Service } from './service.js';

type SessionOperation = `session.${'list' | 'stop' | 'inherit'}`;

/** The operations by which a user sees and steers sessions. */
export function sessionService(
  { engine, sessions, paths }: Context,
  containers: ContainerService,
): Service<SessionOperation> {
  const { store } = sessions;

  /** By its id, the start of its id, or its agent's pid. */
  function findSession(name: string): Session {
    const all = store.all;
    const exact = all.filter(({ record }) => record.id === name || String(record.agent.pid) === name);
    // Digits alone are a pid that was meant for `kill`, not the start of an id.
    const found =
      exact.length > 0 || !/^(?!\d+$).{3}/.test(name) ? exact : all.filter(({ record }) => record.id.startsWith(name));
    if (found[0] && found.length === 1) return found[0];
    const fault =
      found.length > 1
        ? `${name} is the start of several ids`
        : `there is no session ${name}, and nothing is kept under that name`;
    throw new BerthError('not-found', `${fault}. Find the id with \`berth ps\`.`);
  }

  async function stop(id: string): Promise<{ id: string; stopped: Named[] }> {
    const [, name = id, number] = /^(.*)\.(\d+)$/.exec(id) ?? [];
    engine.passNow();
    const session = findSession(name);
    if (number === undefined) {
      store.apply(session, 'stop', STOPPED_ON_REQUEST, { onRequest: true });
      const stopped = await orderStop(sessions, session, { reason: session.record.reason });
      return {
        id: session.record.id,
        stopped: [...new Map([...stopped, ...session.report.stopped].map((one) => [one.pid, one])).values()],
      };
    }
    if (!session.calls.all.has(Number(number))) {
      throw new BerthError('not-found', `nothing of call ${id} is running. Find the id with \`berth ps\`.`);
    }
    return { id, stopped: await stopCall(sessions, session, Number(number), STOPPED_ON_REQUEST) };
  }

  return {
    operations: {
      'session.list': async (): Promise<Listing> => {
        const running = await containers.list();
        if (store.size > 0 || sessions.kept.all.length > 0) engine.passNow();
        return {
          sessions: store.all.map((session) => listSession(sessions, session)),
          kept: listKept(sessions.kept),
          containers: running,
        };
      },
      'session.stop': ({ id }) => stop(id),
      'session.inherit': ({ records }, caller): null => {
        // A record says whom to signal, so no sandbox may send one.
        if (!isSandboxed(caller.pid)) store.recover(checkParams(v.array(SessionRecordSchema), records));
        return null;
      },
    },
    busy: (): boolean => store.busy,
    recover(): void {
      store.recover();
      sweepAgentIndex(paths.state);
      // With no session no pass runs, and the last one's launcher was still in its group when it ended.
      if (store.size === 0) engine.tidyNow();
    },
    restore: (): void => store.flush(true),
    close: (): void => engine.tidyNow(),
  };
}
