// A file system that sessions use is under the floor.
import { floorOn } from '../../base/config/sections/disk-floor.js';
import { formatSize } from '../../base/text/units.js';
import { describeFile, type NamedFile, nameFileSystem } from '../../engine/causes/limits.js';
import { knownName } from '../../engine/names.js';
import { printable } from '../../system/printable.js';
import { WORTH_NAMING } from '../disk/left-files.js';
import type { VolumeReading } from '../disk/reading.js';
import { writersOf } from '../disk/writers.js';
import type { Guard } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { alerting, type Look, type Raised } from './alerting.js';

/** A build that dips under the floor and tidies up after itself is over before anybody could act on an alert. */
const LASTING_MS = 15_000;
/** An alert ends only this far above the floor, so that a disk which hovers there raises one. */
const HYSTERESIS = 1.02;
/** A file is named if it took this part of what the file system lost between two looks. */
const TELLING_SHARE = 1 / 4;
/** A fork storm must not slow the pass. */
const MOST_PROCESSES = 50;

interface OpenFile extends NamedFile {
  session: string | undefined;
  writer: string;
}

/** A file system that is under the floor, at the last look. */
interface Low {
  since: number;
  free: number;
  /** The sessions' open files, by their id. They are read only while the free space falls. */
  files: ReadonlyMap<string, OpenFile>;
  /** The last file that was seen to take much of a loss. */
  growing?: OpenFile;
}

function openFilesOn(snapshot: Snapshot, mount: string): Map<string, OpenFile> {
  const files = new Map<string, OpenFile>();
  for (const { session, processes } of writersOf(snapshot.sessions, snapshot.units, snapshot.table)) {
    for (const one of processes.slice(0, MOST_PROCESSES)) {
      const own = snapshot.diagnosis.filesWritten(one.pid).filter((file) => file.mount === mount);
      // A shell that redirects a command's output has the file open too, and is older than the command.
      for (const file of own) files.set(file.id, { ...file, session, writer: knownName(one) });
    }
  }
  return files;
}

function follow(snapshot: Snapshot, { mount, free }: VolumeReading, before: Low | undefined): Low {
  if (!before) return { since: snapshot.elapsed, free, files: openFilesOn(snapshot, mount) };
  const loss = before.free - free;
  if (loss <= 0) {
    const mayBeDeleted = -loss >= (before.growing?.size ?? 0) / 2;
    return { ...before, free, growing: mayBeDeleted ? undefined : before.growing };
  }
  const files = openFilesOn(snapshot, mount);
  const growthOf = ([id, { size }]: [string, OpenFile]): number => size - (before.files.get(id)?.size ?? size);
  const [fastest] = [...files].filter(([, { size }]) => size >= WORTH_NAMING).sort((a, b) => growthOf(b) - growthOf(a));
  const growing = fastest && growthOf(fastest) >= TELLING_SHARE * loss ? fastest[1] : before.growing;
  return { since: before.since, free, files, growing };
}

function alertFor({ sessions }: Snapshot, { mount, free, workspaces }: VolumeReading, { growing }: Low): Raised[] {
  const here = sessions.filter(({ workspace }) => workspaces.has(workspace));
  // A full /boot is no matter of the agents'.
  if (here.length === 0 && !growing) return [];
  const owner = sessions.find(({ id }) => id === growing?.session) ?? (here.length === 1 ? here[0] : undefined);
  const cause = growing ? `, and ${printable(growing.writer)} has been writing ${describeFile(growing)}` : '';
  const message = `${nameFileSystem(mount)} is down to ${formatSize(free)} free${cause}`;
  const remedy = growing ? 'Stop that writer or shorten its file, or free some space.' : 'Free some space there.';
  const hearers = [...here, ...(owner ? [owner] : [])].map(({ id }) => id);
  const forModels = {
    sessions: hearers,
    text: `${message}. Nothing was stopped. Free some space before writing much.`,
  };
  return [{ alert: { kind: 'disk', key: mount, session: owner?.id ?? null, message, remedy }, forModels }];
}

function look(snapshot: Snapshot, before: ReadonlyMap<string, Low>): Look<ReadonlyMap<string, Low>> {
  const { disks, elapsed } = snapshot;
  const users = [...snapshot.sessions.map(({ kind, workspace }) => ({ agent: kind, workspace })), ...snapshot.units];
  const floors = new Set(users.map(({ agent, workspace }) => snapshot.settingsOf(agent, workspace).limits.disk_floor));
  const isLow = ({ mount, free, total }: VolumeReading): boolean =>
    [...floors].some((floor) => free < floorOn(total, floor) * (before.has(mount) ? HYSTERESIS : 1));
  const all = disks.volumes
    .filter(isLow)
    .map((volume) => ({ volume, low: follow(snapshot, volume, before.get(volume.mount)) }));
  const lasting = all.filter(({ low }) => elapsed - low.since >= LASTING_MS);
  return {
    raised: lasting.flatMap(({ volume, low }) => alertFor(snapshot, volume, low)),
    memory: new Map(all.map(({ volume, low }) => [volume.mount, low])),
    againInMs: lasting.length < all.length ? LASTING_MS / 5 : undefined,
  };
}

export const lowDiskGuard: Guard<unknown> = alerting<ReadonlyMap<string, Low>>({
  name: 'against low disks',
  everyMs: LASTING_MS / 5,
  initial: new Map(),
  look,
});
