// The causes that guards give. A stop for one of these is quick, and overtakes a gentler stop.
import { formatSize } from '../../base/text/units.js';
import type { Usage } from '../../system/types.js';
import { type Breach, describeBreach } from '../containment/breach.js';
import type { Reasons } from './reasons.js';

export type LimitCause =
  /** A cap of a call, of a tree or of all trees, or the machine's own memory. */
  | { kind: 'cap'; breach: Breach }
  /** A cap of a leftover that has outlived its session. */
  | { kind: 'leftover-cap'; resource: keyof Usage; limit: number }
  /** For a guard that words its own reason. */
  | { kind: 'guard'; reason: string };

export function describeDaemonCap(resource: keyof Usage, limit: number): string {
  return `it reached its ${resource === 'memory' ? `memory cap of ${formatSize(limit)}` : `task cap of ${limit}`}`;
}

export const LIMIT_REASONS: Reasons<LimitCause> = {
  cap: ({ breach }): string => describeBreach(breach),
  'leftover-cap': ({ resource, limit }): string => describeDaemonCap(resource, limit),
  guard: ({ reason }): string => reason,
};
