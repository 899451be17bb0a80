import { closeSync, readFileSync } from 'node:fs';
import type { Hold } from '../../system/interface/locks.js';
import { hasWriter, openAlone } from '../../system/locks.js';
import { forgetInterruption, recoverContent, rewriteInPlace, wasInterrupted } from './in-place.js';
import { readEnvFile } from './read.js';
import { drain, oldInodesToDrain, swapFile } from './swap.js';
import { inTurn, retry } from './turns.js';

export interface Edit {
  content: string;
  /** Saves elsewhere what the edit takes out. It runs once, just before the file is changed. */
  save?(): void;
}

/** `deferred`: another process kept the file open for writing, so it was left as it is. */
export type EditStatus = 'changed' | 'unchanged' | 'deferred';

export interface EditResult<E> {
  status: EditStatus;
  before: string;
  edit: E;
}

// Linux takes a lease away from a holder that keeps others waiting for 45 s, as a suspended one might.
const LEASE_TRUSTED_MS = 20_000;

/** Rewrites a file that others append to without any lock, losing none of their bytes. `plan` must be pure. */
export function editFile<E extends Edit>(path: string, deadline: number, plan: (content: string) => E): EditResult<E> {
  const seen = readEnvFile(path);
  const first = plan(seen);
  const untouched = (status: EditStatus): EditResult<E> => ({ status, before: seen, edit: first });
  if (first.content === seen && !wasInterrupted(path) && oldInodesToDrain(path).length === 0)
    return untouched('unchanged');

  const result = inTurn(path, deadline, (): EditResult<E> | undefined => {
    for (const old of oldInodesToDrain(path)) drain(path, old);
    const hold = waitForWriters(path, deadline);
    if (hold === 'busy') return undefined;
    const lease = hold === 'unsupported' ? undefined : { ...hold, expiry: Date.now() + LEASE_TRUSTED_MS };
    try {
      const before = lease ? readFileSync(lease.fd, 'latin1') : readEnvFile(path);
      const content = recoverContent(path, before);
      const edit = content === seen ? first : plan(content);
      if (lease && Date.now() >= lease.expiry) return undefined;
      if (edit.content !== before) {
        edit.save?.();
        if (lease) rewriteInPlace(path, lease.fd, before.length, edit.content);
        else swapFile(path, before.length, edit.content);
      }
      forgetInterruption(path);
      return { status: edit.content === before ? 'unchanged' : 'changed', before, edit };
    } finally {
      if (lease) closeSync(lease.fd);
    }
  });
  return result ?? untouched('deferred');
}

function waitForWriters(path: string, deadline: number): Hold {
  let written = false;
  const hold = retry(() => {
    const alone = openAlone(path);
    if (alone === 'unsupported') return hasWriter(path) ? 'busy' : alone;
    written ||= alone === 'busy' && hasWriter(path) !== false;
    return alone;
  }, deadline);
  // A reader such as `tail -f` rules out a lease for good, and a swap does it no harm.
  return hold === 'busy' && !written && hasWriter(path) === false ? 'unsupported' : hold;
}
