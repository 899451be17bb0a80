import { floorOn } from '../../base/config/sections/disk-floor.js';
import type { Unit } from '../../engine/unit.js';
import type { Action, Guard, PollAnswer, Ruling } from '../guard.js';
import type { Glance, Snapshot } from '../snapshot.js';
import type { DiskReading, Loss, VolumeReading } from './reading.js';
import { findCulprit } from './rule.js';

/** The free space is read this many times on the way to a stop, within these bounds, while it falls by a kilobyte a millisecond. */
const POLL = { times: 4, leastMs: 1, mostMs: 250, leastSpeed: 1024 } as const;
/** Where sessions work, a writer may start at any moment, at this many bytes a millisecond. */
const SUDDEN = { speed: 8 * 1024 ** 2, leastMs: 25 } as const;
/** About the longest that a pass takes. */
const PASS_MS = 25;

function timeToNextReading({ free, floor, nextStop, speed, workspaces }: VolumeReading): number {
  const point = free > floor ? Math.max(floor, nextStop) : nextStop;
  const distance = free > point ? free - point : free;
  const sudden = workspaces.size > 0 ? Math.max(SUDDEN.leastMs, distance / SUDDEN.speed) : POLL.mostMs;
  return speed < POLL.leastSpeed ? sudden : Math.min(sudden, Math.max(POLL.leastMs, distance / speed / POLL.times));
}

/** A pass now could keep the supervisor busy at the very moment when it must brake. */
function isAboutToPassStop({ free, nextStop, speed }: VolumeReading): boolean {
  return nextStop > 0 && free > nextStop && free - nextStop < speed * PASS_MS;
}

/** Whether a pass is due, and how soon the free space must be read again. With room on every disk, it asks for neither. */
export function paceOf({ volumes, isResting }: DiskReading): PollAnswer {
  const watched = volumes.filter(({ isWatched }) => isWatched);
  const isPassDue = watched.some(
    (one) => one.hasPassedStop || (one.hasFallenFar && !isResting && !isAboutToPassStop(one)),
  );
  const pollInMs = Math.min(...watched.map(timeToNextReading));
  return { isPassDue, pollInMs: pollInMs < POLL.mostMs ? pollInMs : undefined };
}

function poll({ disks }: Glance): PollAnswer {
  if (disks.volumes.length === 0) return { isPassDue: false };
  const pastStop = disks.volumes.flatMap(({ hasPassedStop, writing, free }) =>
    hasPassedStop ? writing.filter(({ stopPoint }) => free < stopPoint) : [],
  );
  const { isPassDue, pollInMs = POLL.mostMs } = paceOf(disks);
  return { isPassDue, pollInMs, actions: pastStop.map(({ unit }) => ({ do: 'brake', unit })) };
}

/** The default floor stops nothing. The sessions of these units are told of it. */
function warnIfLow(snapshot: Snapshot, { mount, free, total }: VolumeReading, units: readonly Unit[]): Action[] {
  if (free >= floorOn(total, 'auto')) return [];
  return units.flatMap(({ session, agent, workspace }): Action[] => {
    const isAuto = snapshot.settingsOf(agent, workspace).limits.disk_floor === 'auto';
    return session && isAuto ? [{ do: 'warn-of-disk', session: session.id, mount, free }] : [];
  });
}

function judgeLoss(snapshot: Snapshot, { volume, bytes }: Loss): Action[] {
  const { mount, free, writing } = volume;
  const culprit = findCulprit(writing, free, bytes);
  const writers = writing.map(({ unit }) => unit);
  if (!culprit) return warnIfLow(snapshot, volume, writers);
  const { unit, usersFloor, stopPoint, throughAgent } = culprit;
  const terms = { limit: usersFloor ?? stopPoint, isUsersFloor: usersFloor !== undefined };
  const filling = { mount, free, ...terms, file: culprit.mainFile(), throughAgent };
  return [{ do: 'stop', unit, cause: { kind: 'disk', filling } }];
}

function judge(snapshot: Snapshot): Ruling<undefined> {
  const { disks, losses, units } = snapshot;
  const callsOn = ({ workspaces }: VolumeReading): Unit[] =>
    units.filter(({ call, workspace }) => call !== undefined && workspaces.has(workspace));
  const warnings = disks.volumes.flatMap((volume) => warnIfLow(snapshot, volume, callsOn(volume)));
  return {
    actions: [...warnings, ...losses.flatMap((loss) => judgeLoss(snapshot, loss))],
    // A look may have found a writer that is close to its stop point.
    pollInMs: losses.length > 0 ? paceOf(disks).pollInMs : undefined,
  };
}

/** Stops the command that is filling a file system. The history that it needs is in the meter's accounts. */
export const diskGuard: Guard = { name: 'the disks', initial: undefined, judge, poll };
