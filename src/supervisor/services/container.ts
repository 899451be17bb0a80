import { settingsFor } from '../../base/config/parse.js';
import type { ContainerReport } from '../../base/protocol/messages/containers.js';
import type { Stopped } from '../../base/protocol/messages/kept.js';
import type { ListedContainer } from '../../base/protocol/messages/listing.js';
import { findContainer, listContainers } from '../../containers/lookup.js';
import type { Tracker } from '../../containers/tracker.js';
import { refreshKept, serverOn } from '../../sessions/keeping/targets.js';
import type { Session } from '../../sessions/session.js';
import { isAlive } from '../../system/processes.js';
import type { SupervisorParticipant } from '../participants.js';
import type { Context } from './service.js';

/** How long past the grace period the closing line waits for an engine. The stops go on after that. */
const CLOSING_MS = 3000;

/** The containers that sessions create. They have no operations of their own, but a part in listing, stop and end. */
export interface ContainerService extends SupervisorParticipant {
  /** Nothing if no session has used an engine. */
  list(): Promise<ListedContainer[]> | undefined;
  /** Null if the word names no container. */
  stop(word: string, workspace: string): Promise<Stopped | null>;
  /** Resolves when an ended session's report has its containers. Nothing if there are none to wait for. */
  closing(session: string): Promise<void> | undefined;
}

function merge(reports: readonly ContainerReport[]): ContainerReport {
  return {
    stopped: reports.flatMap(({ stopped }) => stopped),
    staying: reports.flatMap(({ staying }) => staying),
    silent: reports.flatMap(({ silent }) => silent),
  };
}

export function containerService({ sessions, containers, engine, config }: Context): ContainerService {
  const { store } = sessions;
  /** The trackers of sessions that have ended with this one, which its closing line will tell of too. */
  const nested = new WeakMap<Session, Tracker[]>();
  const closings = new Map<string, Promise<void>>();

  async function close({ record, report }: Session, trackers: readonly Tracker[]): Promise<void> {
    await containers.untilAtRest(trackers, record.graceMs + CLOSING_MS);
    report.containers = merge(trackers.map((tracker) => tracker.report()));
    // podman's processes for a container are spared, and end with it.
    const isStillThere = (pid: number): boolean =>
      record.kept.some((one) => one.pid === pid && isAlive(one, engine.source));
    report.spared = report.spared.filter(({ pid }) => isStillThere(pid));
    closings.delete(record.id);
  }

  /** Each tracker's own record takes over here, so the session's can go at once. */
  function releaseSession(session: Session): boolean {
    const { id, kind, workspace, lingerMs, noLinger } = session.record;
    const lingerFor = (): number | null => {
      if (noLinger) return 0;
      return settingsFor(config(), kind, workspace).containers.stop === 'all' ? lingerMs : null;
    };
    const trackers = [...(nested.get(session) ?? []), ...containers.endSession({ id, workspace }, lingerFor)];
    nested.delete(session);
    if (trackers.length === 0) return true;
    // A session that ends with its parent adds to the parent's closing line, since nobody waits for its own.
    const parent = store.parentOf(session);
    if (parent?.record.state === 'stopping') nested.set(parent, [...(nested.get(parent) ?? []), ...trackers]);
    else closings.set(id, close(session, trackers));
    return true;
  }

  function current(): Tracker[] {
    containers.recover();
    return containers.all;
  }

  /** A process comes before a container of the same name. A spared one that listens may be podman's port forwarder. */
  function meansProcess(word: string): boolean {
    const [session] = word.split('.');
    if (/^\d{1,7}$/.test(word) || store.has(session)) return true;
    refreshKept(sessions);
    if (!word.startsWith(':')) return sessions.kept.all.some(({ record }) => record.name === word);
    const server = serverOn(sessions, Number(word.slice(1)));
    return server !== undefined && (server.kind === 'members' || server.entry.record.stay.kind !== 'spared');
  }

  return {
    releaseSession,
    list(): Promise<ListedContainer[]> | undefined {
      const all = current();
      return all.length > 0 ? listContainers(all) : undefined;
    },
    async stop(word, workspace): Promise<Stopped | null> {
      const all = current();
      const found = all.length === 0 || meansProcess(word) ? undefined : await findContainer(all, word, workspace);
      if (!found) return null;
      const { tracker, container } = found;
      await engine.enforcer.stopContainer(containers.stopAction(tracker, container, { kind: 'requested' }));
      return { id: container.name, stopped: [], container: container.id };
    },
    closing: (session): Promise<void> | undefined => closings.get(session),
  };
}
