// The containers as `berth ps` lists them, and as `berth stop` finds them.
import type { ListedContainer } from '../base/protocol/messages/listing.js';
import { BerthError } from '../system/errors.js';
import type { Container } from './container.js';
import type { Tracker } from './tracker.js';

/** `top` asks every second, and each reading starts the engine's program twice. */
const LISTED_AGE_MS = 3000;
/** After this a listing shows what was last known. `top` waits five seconds in all. */
const LISTING_PATIENCE_MS = 3000;
const STOP_PATIENCE_MS = 10_000;
const SHORTEST_ID = 12;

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
  const answersTo = ({ id, name, ports }: Container): boolean =>
    name === word || (word.length >= SHORTEST_ID && id.startsWith(word)) || ports.some((port) => `:${port}` === word);
  const all = (await findAll(trackers, 0, STOP_PATIENCE_MS)).filter(({ container }) => answersTo(container));
  const here = all.filter(({ tracker }) => tracker.record.workspace === workspace);
  const found = here.length > 0 ? here : all;
  if (found.length <= 1) return found[0];
  const ids = found.map(({ tracker, container }) => `${container.id.slice(0, SHORTEST_ID)} of ${tracker.engine.name}`);
  throw new BerthError('ambiguous', `several containers answer to ${word}: ${ids.join(', ')}. Give the id instead.`);
}
