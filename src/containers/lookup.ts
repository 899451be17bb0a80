// The containers as `berth ps` lists them, and as `berth stop` finds them.
import type { ListedContainer } from '../base/protocol/messages/listing.js';
import { resolveName } from '../base/text/names.js';
import type { Container } from './container.js';
import type { Tracker } from './tracker.js';

/** `top` asks every second, and each reading starts the engine's program twice. */
const LISTED_AGE_MS = 3000;
/** After this a listing shows what was last known. `top` waits five seconds in all. */
const LISTING_PATIENCE_MS = 3000;
const STOP_PATIENCE_MS = 10_000;

export interface Found {
  tracker: Tracker;
  container: Container;
}

/** Two sessions' Compose runs can overlap, so that both claim a container. A live session comes first. */
async function findAll(trackers: readonly Tracker[], ageMs: number, patienceMs: number): Promise<Found[]> {
  await Promise.all(trackers.map((tracker) => tracker.refresh(ageMs, patienceMs)));
  const liveLast = trackers.toSorted((a, b) => Number(!a.record.end) - Number(!b.record.end));
  const found = liveLast.flatMap((tracker) => tracker.containers.map((container) => ({ tracker, container })));
  const distinct = new Map(found.map((one) => [one.container.id, one]));
  return [...distinct.values()].sort((a, b) => a.container.startedAt - b.container.startedAt);
}

export async function listContainers(trackers: readonly Tracker[]): Promise<ListedContainer[]> {
  const found = await findAll(trackers, LISTED_AGE_MS, LISTING_PATIENCE_MS);
  return found.map(({ tracker: { engine, record }, container: { id, name, image, ports, startedAt } }) => ({
    id,
    name,
    image,
    engine: engine.name,
    session: record.session,
    workspace: record.workspace,
    startedAt: new Date(startedAt || 0).toISOString(),
    ports,
  }));
}

/** By its name, its id or `:PORT`. A name is looked for in the caller's workspace first. */
export async function findContainer(
  trackers: readonly Tracker[],
  word: string,
  workspace: string,
): Promise<Found | undefined> {
  const candidates = (await findAll(trackers, 0, STOP_PATIENCE_MS)).map((found) => {
    const { id, name, ports } = found.container;
    const publishes = ports.some((port) => `:${port}` === word);
    return {
      ...found,
      kind: 'container',
      id,
      name: publishes ? word : name,
      workspace: found.tracker.record.workspace,
    } as const;
  });
  return resolveName(word, candidates, { directory: workspace });
}
