import * as linux from './linux/ports.js';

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
  return linux.listeningPorts(pids, only);
}
