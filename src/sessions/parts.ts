import type { CommandLine } from '../base/log/commands/command-line.js';
import type { LogEvent } from '../base/log/events.js';
import type { KeptStore } from '../daemons/kept/store.js';
import type { Containment } from '../engine/containment/containment.js';
import type { Engine } from '../engine/engine.js';
import type { SessionStore } from './store.js';

/** Words commands for the disk or for the screen. */
export interface Commands {
  stored(line: CommandLine): string;
  /** The same for a running process. */
  storedOf(pid: number): string;
  shown(line: CommandLine): string;
}

/** For code that finds sessions and reads them. Code that only decides is given values instead. */
export interface LiveSessions {
  readonly engine: Engine;
  readonly store: SessionStore;
}

/** For code that marks, moves or stops a session's processes, and says so. */
export interface SessionControl extends LiveSessions {
  readonly containment: Containment;
  readonly commands: Commands;
  /** The state directory, as sessions have it in BERTH_STATE. */
  readonly state: string;
  log(event: LogEvent): void;
}

/** For code that also deals with what has outlived its session. */
export interface SessionsAndKept extends SessionControl {
  readonly kept: KeptStore;
}
