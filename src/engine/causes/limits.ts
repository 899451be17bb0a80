// The causes that guards give. A stop for one of these is quick, and overtakes a gentler stop.
import { sep } from 'node:path';
import { formatDuration, formatSize } from '../../base/text/units.js';
import { printable } from '../../system/printable.js';
import type { Usage } from '../../system/types.js';
import { type Breach, describeBreach } from '../containment/breach.js';
import { explainBreach } from '../containment/explanation.js';
import type { Reasons } from './reasons.js';

/** One file, or a folder of many. A folder's path ends with a separator. */
export interface NamedFile {
  path: string;
  size: number;
  deleted?: boolean;
}

export interface Filling {
  /** Where the file system is mounted. */
  mount: string;
  free: number;
  /** The user's floor, or else the point in the last reserve at which this writer had to stop. */
  limit: number;
  isUsersFloor: boolean;
  file: NamedFile;
  throughAgent: boolean;
}

export type LimitCause =
  /** A cap of a call, of a tree or of all trees, or the machine's own memory. */
  | { kind: 'cap'; breach: Breach }
  /** A ceiling that several heavy calls have filled together. */
  | { kind: 'crowded'; breach: Breach }
  | { kind: 'disk'; filling: Filling }
  | { kind: 'time'; limitMs: number }
  /** A cap of a leftover that has outlived its session. */
  | { kind: 'leftover-cap'; resource: keyof Usage; limit: number }
  /** For a guard that words its own reason. */
  | { kind: 'guard'; reason: string };

export function describeDaemonCap(resource: keyof Usage, limit: number): string {
  return `it reached its ${resource === 'memory' ? `memory cap of ${formatSize(limit)}` : `task cap of ${limit}`}`;
}

/** Names a limit that several calls share. */
export function nameRoom({ scope, limit }: Pick<Breach, 'scope' | 'limit'>): string {
  if (scope === 'machine') return "the machine's free memory";
  return `the ${formatSize(limit)} for ${scope === 'tree' ? 'this tree of sessions' : 'all sessions'}`;
}

export function describeFile({ path, size, deleted }: NamedFile): string {
  if (path.endsWith(sep)) return `many files in ${printable(path)} (at least ${formatSize(size)})`;
  return `${printable(path)} (${formatSize(size)}${deleted ? ', deleted but held open' : ''})`;
}

export function nameFileSystem(mount: string): string {
  return `the file system at ${printable(mount.replace(/(?<=.)\/$/, ''))}`;
}

function describeShortage({ mount, free, limit, isUsersFloor }: Filling): string {
  if (!isUsersFloor) return `${nameFileSystem(mount)} was nearly full, with ${formatSize(free)} left`;
  const left = formatSize(free) === formatSize(limit) ? '' : `, with ${formatSize(free)} left`;
  return `${nameFileSystem(mount)} was under the floor of ${formatSize(limit)} free${left}`;
}

function describeFilling(filling: Filling): string {
  const what = filling.throughAgent ? 'the agent was saving its output to' : 'it was writing';
  return `${what} ${describeFile(filling.file)}, and ${describeShortage(filling)}`;
}

function describeTimeLimit(limitMs: number): string {
  return `it reached the call's time limit of ${formatDuration(limitMs)}`;
}

export const LIMIT_REASONS: Reasons<LimitCause> = {
  cap: ({ breach }): string => describeBreach(breach),
  crowded: ({ breach }): string => `the machine was full, and it was the youngest heavy call in ${nameRoom(breach)}`,
  disk: ({ filling }): string => describeFilling(filling),
  time: ({ limitMs }): string => describeTimeLimit(limitMs),
  'leftover-cap': ({ resource, limit }): string => describeDaemonCap(resource, limit),
  guard: ({ reason }): string => reason,
};

/** What the model reads: why `subject` was stopped, and what can be done about it. */
export function explainLimit(cause: LimitCause, subject: string = 'this command'): string {
  const because = `berth: ${subject} was stopped because`;
  switch (cause.kind) {
    case 'cap':
      return explainBreach(cause.breach, subject);
    case 'crowded':
      return (
        `${because} the machine was full: it held ${formatSize(cause.breach.peak)}, and other commands had the rest of ` +
        `${nameRoom(cause.breach)}. It was under its own limit, and is worth running again.`
      );
    case 'disk':
      return (
        `${because} ${describeFilling(cause.filling)}. Berth deleted nothing. Free some space, or write less. ` +
        "The user can change limits.disk_floor in Berth's config."
      );
    case 'time':
      return (
        `${because} ${describeTimeLimit(cause.limitMs)}. Split the work, or start it with \`berth keep\`. ` +
        "The user can change limits.call_time in Berth's config. No restart is needed."
      );
    case 'leftover-cap':
      return `${because} ${describeDaemonCap(cause.resource, cause.limit)}.`;
    case 'guard':
      return `${because} ${cause.reason}.`;
  }
}
