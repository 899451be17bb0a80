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

/** What the code that acts on sessions works with. The code that decides is given values instead. */
export interface SessionParts {
  readonly engine: Engine;
  readonly store: SessionStore;
  readonly kept: KeptStore;
  readonly containment: Containment;
  readonly commands: Commands;
  /** The state directory, as sessions have it in BERTH_STATE. */
  readonly state: string;
  log(event: LogEvent): void;
}
