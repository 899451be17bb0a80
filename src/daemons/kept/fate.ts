// What becomes of a leftover. docs/cleanup.md prints this table. Nothing here reads the machine or changes anything.
import { formatDuration } from '../../base/text/units.js';
import type { StopCause } from '../../engine/causes/cause.js';
import { deadlineOf, type History, type Standing } from './record.js';

/** How long a server may go unused once somebody has come back to it after its session's end. */
export const RETURNED_TO_MS: number = 24 * 3600_000;

/** All that the table asks about one leftover: its history, and what holds just now. */
export interface Observed extends History {
  lingerMs: number;
  /** It is an MCP server, or part of a call that was still running. */
  isTied: boolean;
  hasOutsideClient: boolean;
  /** The standing of what listened at its address before, if that was not the session's. */
  replaces: Standing | undefined;
  /** A live session that it may serve, in words that follow "stays while". */
  serves: string | undefined;
  /** It is a desktop app, in which the user may have unsaved work. */
  isOnDesktop: boolean;
  /** Another leftover, which stays, is connected to it. */
  isNeeded: boolean;
  /** A reading failed that could have shown it to be in use. */
  isUnread: boolean;
}

/** `reason` follows the leftover's name in a sentence. `until` is null where it waits for an event. */
export type Stays = { do: 'linger' | 'finish'; until: number | null; reason: string };
export type Fate = Stays | { do: 'inherit'; standing: Standing } | { do: 'stop'; cause: StopCause };

function lingerWhile(condition: string): Stays {
  return { do: 'linger', until: null, reason: `stays while ${condition}` };
}

/** The first row that fits decides. A row with an end fits until then. */
export function fateOf(leftover: Observed, now: number): Fate {
  const { server, detached, usedAt, workedAt, endedAt, lingerMs, finishMs, replaces } = leftover;
  const lingers = lingerMs > 0;
  const unusedMs = leftover.isReturnedTo ? Math.max(lingerMs, RETURNED_TO_MS) : lingerMs;
  const isWantedServer = lingers && server !== null && (detached === 'session' || usedAt !== null);
  const isDetachedJob = lingers && detached !== null && workedAt !== null;
  const mayFinish = leftover.isHooksWork || (workedAt !== null && !isDetachedJob);
  const [unused, idle, finish] = [unusedMs, lingerMs, finishMs].map(formatDuration);
  const ends = {
    unused: (usedAt ?? endedAt) + unusedMs,
    idle: (workedAt ?? endedAt) + lingerMs,
    finish: endedAt + finishMs,
  };

  if (lingers && leftover.isUnread) return lingerWhile("Berth can't tell whether it is in use");
  if (leftover.isTied && !leftover.hasOutsideClient) return { do: 'stop', cause: { kind: 'tied-to-agent' } };
  if (replaces && now < (deadlineOf(replaces.stay) ?? Number.POSITIVE_INFINITY))
    return { do: 'inherit', standing: replaces };
  if (lingers && leftover.isOnDesktop) return lingerWhile('it is connected to the desktop');
  if (lingers && leftover.serves) return lingerWhile(leftover.serves);
  if (isWantedServer && now < ends.unused)
    return { do: 'linger', until: ends.unused, reason: `stays while it is in use, and for ${unused} after` };
  if (isDetachedJob && now < ends.idle)
    return { do: 'linger', until: ends.idle, reason: `runs to its end, or until it has been idle for ${idle}` };
  if (mayFinish && now < ends.finish) return { do: 'finish', until: ends.finish, reason: `has ${finish} to finish` };
  if (leftover.isNeeded) return lingerWhile('another leftover that stays is connected to it');

  if (isWantedServer) return { do: 'stop', cause: { kind: 'unused', forMs: unusedMs } };
  if (isDetachedJob) return { do: 'stop', cause: { kind: 'idle', forMs: lingerMs } };
  return { do: 'stop', cause: mayFinish ? { kind: 'did-not-finish', forMs: finishMs } : { kind: 'not-needed' } };
}
