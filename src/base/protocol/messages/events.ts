// What the log holds, and what the library's `events()` yields. A later release may add events and fields.
import type { Alert } from './alerts.js';

/** An event has those of these fields that apply to it. */
interface Common {
  /** The whole story for a person. The other fields repeat parts of it for programs. */
  message: string;
  session?: string;
  workspace?: string;
  call?: string;
  pid?: number;
  /** The harmless words only. */
  command?: string | null;
  reason?: string;
  /** The name of what is kept. */
  kept?: string;
  broker?: string;
  /** A container's id and name. */
  container?: string;
  name?: string;
}

export interface StoppedEvent extends Common {
  event: 'stopped';
  signal?: string;
  /** How many processes the entry stands for, if not one. */
  count?: number;
}

export interface CappedEvent extends Common {
  event: 'capped';
  kind?: 'memory' | 'tasks' | 'disk' | 'time';
  scope?: 'call' | 'tree' | 'total' | 'machine';
  limit?: number;
  peak?: number;
  mount?: string;
  free?: number;
  /** The file that filled the disk. */
  path?: string;
  size?: number;
}

/** What became of a process, a container or a broker, short of a stop. */
export interface ProcessEvent extends Common {
  event:
    | 'spared'
    | 'kept'
    | 'lingering'
    | 'finishing'
    | 'saving'
    | 'survived'
    | 'ended'
    | 'broker-started'
    | 'broker-adopted'
    | 'broker-shutdown'
    | 'broker-failed';
}

/** A call was held back for want of room, or let go again. */
export interface TurnEvent extends Common {
  event: 'waiting' | 'paused' | 'admitted' | 'resumed';
  heldMs?: number;
}

export interface CallEvent extends Common {
  event: 'call';
  call: string;
  command: string | null;
  status: number | null;
  durationMs: number;
  cpuMs: number;
  peakMemory: number | null;
  peakTasks: number | null;
}

export interface SessionEvent extends Common {
  event: 'joined-late' | 'refused' | 'handed-over';
  /** The session that carries the conversation on. */
  successor?: string;
}

/** A signal that Berth did not send has ended an agent. */
export interface AgentKilledEvent extends Common {
  event: 'agent-killed';
  signal: string;
}

export interface LowDiskEvent extends Common {
  event: 'low-disk';
  mount: string;
  free: number;
}

/** Something was wrong with Berth itself, or with a file that it looks after. */
export interface UpkeepEvent extends Common {
  event: 'problem' | 'repaired' | 'replaced' | 'set-aside';
  path?: string;
  stack?: string[];
  /** How a replaced supervisor had hung. */
  hang?: string;
}

export interface AlertEvent extends Common {
  event: 'alert' | 'alert-ended';
  alert: Alert;
}

export type LogEvent =
  | StoppedEvent
  | CappedEvent
  | ProcessEvent
  | TurnEvent
  | CallEvent
  | SessionEvent
  | AgentKilledEvent
  | LowDiskEvent
  | UpkeepEvent
  | AlertEvent;

/** An event as it was logged: with the format's version, and the time. */
export type LogEntry = LogEvent & { v: number; time: string };
