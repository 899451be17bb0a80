// Why something is stopped. Code decides by a cause's kind, and the log, the closing line and the model get its words.
import { formatDuration } from '../../base/text/units.js';
import { DAEMON_REASONS, type DaemonCause } from './daemons.js';
import { LIMIT_REASONS, type LimitCause } from './limits.js';
import type { Reasons } from './reasons.js';

type SessionCause =
  | { kind: 'requested' | 'agent-ended' | 'agent-never-started' | 'too-deeply-nested' }
  | { kind: 'call-interrupted' | 'parent-call-stopped' }
  | { kind: 'timed-out'; timeoutMs: number }
  | { kind: 'parent-ended' | 'parent-had-ended'; parent: string };

/** A record stores a cause as its words, so a stop that is taken over from another supervisor has only those. */
type RecordedCause = { kind: 'recorded'; reason: string };

export type StopCause = SessionCause | DaemonCause | LimitCause | RecordedCause;

const REASONS: Reasons<StopCause> = {
  requested: 'the user asked for that',
  'agent-ended': 'its agent ended',
  'agent-never-started': 'its agent never started',
  'too-deeply-nested': "it is past its tree's limit on nested agents",
  'timed-out': ({ timeoutMs }): string => `it reached its time limit of ${formatDuration(timeoutMs)}`,
  'call-interrupted': 'the agent stopped the call that started it',
  'parent-call-stopped': 'the call that started it was stopped',
  'parent-ended': ({ parent }): string => `it is nested in session ${parent}, which ended`,
  'parent-had-ended': ({ parent }): string => `it was started by session ${parent}, which had ended`,
  recorded: ({ reason }): string => reason,
  ...DAEMON_REASONS,
  ...LIMIT_REASONS,
};

export function describeCause(cause: StopCause): string {
  // The compiler can't follow that a row of the table takes the very kind of cause that picked it.
  const reason = REASONS[cause.kind] as string | ((cause: StopCause) => string);
  return typeof reason === 'string' ? reason : reason(cause);
}

export function isLimit(cause: StopCause): cause is LimitCause {
  return cause.kind in LIMIT_REASONS;
}
