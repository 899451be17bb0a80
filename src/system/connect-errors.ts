import { errorCode } from './errors.js';
import type { Reach } from './interface/local-sockets.js';

/** What a failure to connect says about the listener. */
export function reachOf(error: unknown): Reach {
  return ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(errorCode(error) ?? '') ? 'closed' : 'unsure';
}

export const PROBE_MS = 1000;
