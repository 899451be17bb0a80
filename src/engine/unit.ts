import type { Identity } from '../system/types.js';
import type { ContainedSession } from './containment/containment.js';
import type { DaemonOwner, SessionOwner } from './owner.js';
import type { ProcessInfo } from './table.js';

/**
 * What is measured and stopped as a whole: a call, an MCP server or a hook with its children, or a leftover that has
 * outlived its session without being asked to.
 */
export interface Unit {
  /** It stays the same from one pass to the next. For a call it is the call's id. */
  readonly id: string;
  readonly owner: SessionOwner | DaemonOwner;
  /** With the caps that the unit started under. Absent once the unit has outlived it. */
  readonly session: ContainedSession | undefined;
  /** Absent for what no call started. */
  readonly call: number | undefined;
  /** The agent's name and the workspace, which together pick the unit's settings. */
  readonly agent: string | undefined;
  readonly workspace: string;
  readonly startedAt: number;
  /** A call's wrapper, until its command has returned. */
  readonly wrapper?: Identity;
  /** The words of a call's command that may be stored. */
  readonly command?: string;
  /** The name under which a leftover is listed, once it has outlived its session. */
  readonly keptName?: string;
  /** Oldest first, and without the wrapper. */
  readonly processes: readonly ProcessInfo[];
  /** It is the process that the session was started for, which is no agent and is under its tree's limits alone. */
  readonly isCommand?: boolean;
  /** False where a memory limit that covers it is "off". */
  readonly isGuarded: boolean;
  /** A cap has fired on it already. */
  readonly breached: boolean;
  /** It is being stopped at a limit. One that has time to end gently is still under every limit. */
  readonly stopping: boolean;
  /** It is on its way out for any cause, so its memory is about to be free. */
  readonly isEnding: boolean;
}

export interface SessionUnit extends Unit {
  readonly session: ContainedSession;
}

export function hasSession(unit: Unit): unit is SessionUnit {
  return unit.session !== undefined;
}

export function residentMemoryOf({ processes }: Unit): number {
  return processes.reduce((total, { rss }) => total + rss, 0);
}
