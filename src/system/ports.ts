import { attempt } from './errors.js';
import * as linux from './linux/ports.js';
import { macos, windows } from './systems.js';

export interface Listeners {
  /** Every TCP port that anybody listens on. */
  all: Set<number>;
  byPid: Map<number, Set<number>>;
}

/**
 * Which of these processes listen on which TCP ports, or on `only` that one. A socket that several of them share may
 * be credited to the first alone. Never throws.
 */
export function listeningPorts(pids: readonly number[], only?: number): Listeners {
  const other = macos ?? windows;
  if (!other) return linux.listeningPorts(pids, only);
  const found: Listeners = { all: new Set(), byPid: new Map() };
  for (const { pid, port } of attempt(other.listeningPorts) ?? []) {
    found.all.add(port);
    if (pids.includes(pid) && port === (only ?? port))
      found.byPid.set(pid, (found.byPid.get(pid) ?? new Set<number>()).add(port));
  }
  return found;
}
