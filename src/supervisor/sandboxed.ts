import { BerthError } from '../system/errors.js';
import { isSandboxed } from '../system/processes.js';
import type { Caller } from './services/service.js';

/** The caller chooses the shell and the home, so a probe for one inside a sandbox would run its code outside. */
export function probeRefusal({ pid }: Caller): BerthError | undefined {
  const message = 'your shell is not asked for its environment from inside a sandbox. Run this outside the sandbox.';
  return isSandboxed(pid) ? new BerthError('sandboxed', message) : undefined;
}
