import type { Descriptors } from './interface/descriptors.js';
import type { Processes } from './interface/processes.js';
import type { Resources } from './interface/resources.js';
import type { System } from './interface/system.js';
import { system as linux } from './linux/index.js';
import { otherSystem } from './other-system.js';
import { type Reading, UNKNOWN } from './reading.js';
import { listeners, servers } from './sockets.js';
import { STANDARD_DESCRIPTORS, streamsAmong } from './streams.js';
import type { Serving, Stream } from './types.js';

export const system: System = otherSystem ?? linux;

/** Every reading that a decision can rest on, as one object. A simulation passes its own. */
export interface ProcessSource extends Processes, Resources, Descriptors, Pick<System, 'disks' | 'diagnostics'> {
  /** A connection whose client has hung up does not count. */
  servers(pids: readonly number[]): Reading<Map<number, Serving>>;
  listeners(): Reading<string[]>;
  /** The standard streams of these processes that lead to another process. */
  streams: ((pids: readonly number[]) => Reading<Map<number, Stream[]>>) | undefined;
}

export function sourceOf({ processes, resources, descriptors, disks, diagnostics }: System): ProcessSource {
  const streams = (pids: readonly number[]): Reading<Map<number, Stream[]>> => {
    const channels = descriptors.channels?.(pids, STANDARD_DESCRIPTORS) ?? UNKNOWN;
    return channels === UNKNOWN ? UNKNOWN : streamsAmong(channels);
  };
  return {
    ...processes,
    ...resources,
    ...descriptors,
    disks,
    diagnostics,
    servers: (pids) => servers(pids, descriptors),
    listeners: () => listeners(descriptors),
    streams: descriptors.channels && streams,
  };
}
