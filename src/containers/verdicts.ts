// Decides which containers are a session's, and what becomes of each when it has ended. Nothing here asks an engine.
import { formatDuration } from '../base/text/units.js';
import { runThatCreated, serviceKey } from './compose.js';
import type { Container } from './container.js';
import type { ContainerRecord } from './record.js';

/** A client that was killed with its session may have asked for a start just before. */
export const LATE_START_MS = 5000;

export interface Owned extends Container {
  /** False if it may be somebody else's as well. Only `berth stop` ends such a one. */
  isOnlyOurs: boolean;
}

/** `reason` follows the container's name in a sentence. */
export type Verdict =
  | { do: 'stop'; reason: string }
  | { do: 'leave'; reason: string }
  | { do: 'await-client'; reason: string; client: number }
  | { do: 'linger'; reason: string };

const WANTS = {
  client: 'while it is in use',
  workspace: 'while its workspace has a session',
  compose: 'while another session uses Compose',
} as const;
export type ContainerWant = keyof typeof WANTS;

export interface Circumstances {
  end: NonNullable<ContainerRecord['end']>;
  isClientAlive(pid: number): boolean;
  /** Why somebody wants the session's containers now. They work together, so one that is wanted keeps the others. */
  want: ContainerWant | undefined;
  /** How long it is since somebody did. Nothing if nobody has since the session ended. */
  unwantedMs: number | undefined;
}

/** `running` has every container with the session's label, and every Compose container if the session ran Compose. */
export function findOwned(record: ContainerRecord, running: readonly Container[]): Owned[] {
  const { session, composeRuns, ownServices } = record;
  const isOwn = (one: Container): boolean =>
    one.label ? one.label.session === session : !!runThatCreated(one, composeRuns);
  const othersProjects = new Set(running.filter((one) => !isOwn(one)).map(({ compose }) => compose?.project));
  return running.filter(isOwn).map((container) => {
    const { compose } = container;
    if (!compose) return { ...container, isOnlyOurs: true };
    const isInDoubt = runThatCreated(container, composeRuns)?.end?.seen === false;
    const replacesOthers = compose.isReplacement && !ownServices.includes(serviceKey(compose));
    return { ...container, isOnlyOurs: !isInDoubt && !replacesOthers && !othersProjects.has(compose.project) };
  });
}

export function verdictOn(container: Owned, { end, isClientAlive, want, unwantedMs }: Circumstances): Verdict {
  const { label, isAttached, isOnlyOurs, startedAt } = container;
  if (label && isAttached) {
    return isClientAlive(label.client)
      ? { do: 'await-client', client: label.client, reason: 'stays while its client runs' }
      : { do: 'stop', reason: 'its session has ended, and the client that it was attached to has gone' };
  }
  const wasStartedAgain = startedAt > end.at + LATE_START_MS;
  if (end.lingerMs === null || !isOnlyOurs || wasStartedAgain) return { do: 'leave', reason: 'runs on' };
  if (want) return { do: 'linger', reason: `stays ${WANTS[want]}` };
  if (unwantedMs !== undefined && unwantedMs < end.lingerMs)
    return { do: 'linger', reason: `stays until nobody has needed it for ${formatDuration(end.lingerMs)}` };
  return { do: 'stop', reason: 'its session has ended, and nobody needs it' };
}
