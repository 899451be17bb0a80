import type { ProcessSource } from '../../system/types.js';
import type { Entry } from './contenders.js';
import type { Contender } from './decide.js';

/** The ids of the calls that could be paused, but hold a lock that another process may need. */
export function lockingAmong(
  entries: readonly Entry[],
  contenders: readonly Contender[],
  source: Pick<ProcessSource, 'lockHolders'>,
): Set<string> {
  const growing = new Set(contenders.filter(({ speed }) => speed > 0).map(({ id }) => id));
  const calls = entries.map(({ call }) => call).filter(({ id }) => growing.has(id));
  const pids = calls.flatMap(({ processes }) => processes.map(({ pid }) => pid));
  const holders = new Set(pids.length > 0 ? source.lockHolders?.(pids) : []);
  return new Set(calls.filter(({ processes }) => processes.some(({ pid }) => holders.has(pid))).map(({ id }) => id));
}
