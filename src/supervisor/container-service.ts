import { settingsFor } from '../base/config/parse.js';
import type { ContainerReport } from '../base/protocol/messages/containers.js';
import type { Stopped } from '../base/protocol/messages/kept.js';
import type { ListedContainer } from '../base/protocol/messages/listing.js';
import { atMost } from '../containers/at-most.js';
import { findContainer, listContainers } from '../containers/lookup.js';
import type { Tracker } from '../containers/tracker.js';
import { Trackers } from '../containers/trackers.js';
import { STOPPED_ON_REQUEST } from '../sessions/keeping/stop-target.js';
import { findServer, refreshKept } from '../sessions/keeping/targets.js';
import type { Session } from '../sessions/session.js';
import { presences } from '../sessions/weighing.js';
import { attempt } from '../system/errors.js';
import { isAlive } from '../system/processes.js';
import type { Context, Service } from './service.js';

/** How long past the grace period the closing line waits for an engine. The stops go on after that. */
const CLOSING_MS = 3000;

/** The containers that sessions create. They have no operations of their own, but a part in listing, stop and end. */
export interface ContainerService extends Service {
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

export function containerService({ sessions, paths, config }: Context): ContainerService {
  const { store, log } = sessions;
  const trackers = new Trackers(
    paths.state,
    { workspaceOf: (id) => store.get(id)?.record.workspace, presences: () => presences(store) },
    log,
  );
  /** The endings that a session's closing line will tell of. */
  const endings = new WeakMap<Session, Map<Tracker, Promise<void>>>();
  const closings = new Map<string, Promise<void>>();

  async function close({ record, report }: Session, own: Map<Tracker, Promise<void>>): Promise<void> {
    await atMost(record.graceMs + CLOSING_MS, Promise.all(own.values()));
    report.containers = merge([...own.keys()].map((tracker) => tracker.report()));
    // podman's processes for a container are spared, and end with it.
    const isStillThere = (pid: number): boolean => record.kept.some((one) => one.pid === pid && isAlive(one));
    report.spared = report.spared.filter(({ pid }) => isStillThere(pid));
    closings.delete(record.id);
  }

  /** Each tracker's own record takes over here, so the session's can go at once. */
  function release(session: Session): boolean {
    const { id, kind, workspace, lingerMs, noLinger } = session.record;
    trackers.read({ id, workspace });
    const own = endings.get(session) ?? new Map<Tracker, Promise<void>>();
    endings.delete(session);
    for (const tracker of trackers.all.filter(({ record }) => record.session === id && !record.end)) {
      const stopsAll = settingsFor(config(), kind, workspace).containers.stop === 'all';
      own.set(tracker, tracker.endSession(noLinger ? 0 : stopsAll ? lingerMs : null));
    }
    if (own.size === 0) return true;
    // A session that ends with its parent adds to the parent's closing line, since nobody waits for its own.
    const parent = store.parentOf(session);
    if (parent?.record.state === 'stopping') endings.set(parent, new Map([...(endings.get(parent) ?? []), ...own]));
    else closings.set(id, close(session, own));
    return true;
  }

  store.addResource({ release });

  function current(): Tracker[] {
    trackers.read();
    return trackers.all;
  }

  /** A process comes before a container of the same name. A spared one that listens may be podman's port forwarder. */
  function meansProcess(word: string): boolean {
    const [session] = word.split('.');
    if (/^\d{1,7}$/.test(word) || store.has(session)) return true;
    refreshKept(sessions);
    if (!word.startsWith(':')) return sessions.kept.all.some(({ record }) => record.name === word);
    const server = attempt(() => findServer(sessions, word));
    return server !== undefined && (server.kind === 'members' || server.entry.record.stay.kind !== 'spared');
  }

  return {
    operations: {},
    list(): Promise<ListedContainer[]> | undefined {
      const all = current();
      return all.length > 0 ? listContainers(all) : undefined;
    },
    async stop(word, workspace): Promise<Stopped | null> {
      const all = current();
      const found = all.length === 0 || meansProcess(word) ? undefined : await findContainer(all, word, workspace);
      if (!found) return null;
      const { name } = found.container;
      await found.tracker.stop(found.container, STOPPED_ON_REQUEST);
      return { id: name, stopped: [], container: found.container.id };
    },
    closing: (session): Promise<void> | undefined => closings.get(session),
    busy: (): boolean => trackers.all.some((tracker) => tracker.busy),
    recover: (): void => trackers.read(),
    restore: (): void => trackers.restore(),
  };
}
