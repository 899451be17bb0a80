// What becomes of a container when its session has ended. Nothing here asks an engine or changes anything.
import { formatDuration } from '../base/text/units.js';
import type { StopCause } from '../engine/causes/cause.js';
import type { OwnedContainer } from './ownership.js';
import type { SessionEnd } from './record.js';

/** A client that was killed with its session may have asked for a start just before. */
export const LATE_START_MS = 5000;

/** `reason` follows the container's name in a sentence. */
export type ContainerFate =
  | { do: 'stop'; cause: StopCause }
  | { do: 'leave' | 'linger'; reason: string }
  | { do: 'await-client'; reason: string; client: number };

const DEMANDS = {
  client: 'while it is in use',
  workspace: 'while its workspace has a session',
  compose: 'while another session uses Compose',
} as const;
export type Demand = keyof typeof DEMANDS;

export interface ContainerFacts {
  end: SessionEnd;
  isClientAlive(pid: number): boolean;
  /** Why somebody needs the session's containers now. They work together, so one that is needed keeps the others. */
  demand: Demand | undefined;
  /** How long it is since somebody did. Nothing if nobody has since the session ended. */
  unneededMs: number | undefined;
}

export function fateOf(container: OwnedContainer, facts: ContainerFacts): ContainerFate {
  const { label, isAttached, isOnlyOurs, startedAt } = container;
  const { end, isClientAlive, demand, unneededMs } = facts;
  if (label && isAttached) {
    return isClientAlive(label.client)
      ? { do: 'await-client', client: label.client, reason: 'stays while its client runs' }
      : { do: 'stop', cause: { kind: 'container-client-gone' } };
  }
  const wasStartedAgain = startedAt > end.at + LATE_START_MS;
  if (end.lingerMs === null || !isOnlyOurs || wasStartedAgain) return { do: 'leave', reason: 'runs on' };
  if (demand) return { do: 'linger', reason: `stays ${DEMANDS[demand]}` };
  if (unneededMs !== undefined && unneededMs < end.lingerMs)
    return { do: 'linger', reason: `stays until nobody has needed it for ${formatDuration(end.lingerMs)}` };
  return { do: 'stop', cause: { kind: 'container-unneeded' } };
}
