// What capacity needs from the rest of the supervisor. It knows sessions and calls only through these.

import type { Settings } from '../../base/config/sections.js';
import type { ListedHold } from '../../base/protocol/messages/listing.js';
import type { Breach } from '../../engine/containment/breach.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { MachineMemory, ProcessStat } from '../../system/types.js';

export interface SharingSession {
  id: string;
  tree: string;
  workspace: string;
  treeMemory: number;
  /** Whether the kernel enforces its ceilings. */
  grouped: boolean;
  /** The id of the call that started it. */
  parentCall: string | undefined;
  settings(): Settings['sharing'];
}

/** A call's command. It stays in memory. */
export interface Command {
  text: string;
  /** The id of the call of the same session that started this one. */
  parentCall: string | undefined;
  /** When its agent would stop it. */
  timeoutMs: number | undefined;
}

/** The way to a call's helper. */
export interface Line {
  isOpen(): boolean;
  /** Whether the helper is still waiting for leave to start the command. */
  isAsking(call: SeenCall): boolean;
  wait(ms: number, explanation: string): void;
  start(variables: Readonly<Record<string, string>>): void;
  /** Tells the helper what to resume if the supervisor does not, and what to print at the end. Absent if it can't. */
  guardPause?(pause: { ms: number; pids: readonly number[]; note: string }): void;
}

/** A call as of one pass. */
export interface SeenCall {
  id: string;
  session: SharingSession;
  /** Oldest first, and without the helper. */
  processes: readonly ProcessInfo[];
  /** Its own limit on memory. */
  cap: number;
  ageMs: number;
  /** Set once its command has returned. */
  ending?: 'succeeded' | 'failed' | 'cut short';
  isStopping: boolean;
  /** For a call that no helper has announced. */
  introduce(): { command?: Command; line?: Line };
  /** False where the call has no group of its own. */
  freeze(frozen: boolean): boolean;
  notePause(isPaused: boolean): void;
  show(hold: ListedHold | undefined): void;
  /** `describe` is given the words of the command that may be stored. */
  log(event: string, describe: (command: string) => string, details: Record<string, unknown>): void;
  stop(breach: Breach, words: { reason: string; explanation: string }): void;
}

export interface Scene {
  sessions: readonly SharingSession[];
  calls: readonly SeenCall[];
  /** Each session's processes that no call started. */
  helpers: ReadonlyMap<SharingSession, readonly ProcessInfo[]>;
}

export interface Host {
  sessions(): SharingSession[];
  hasRunningCalls(): boolean;
  scene(): Scene;
  totalMemory(): number;
  mayHoldSocket(pid: number): boolean;
  /** What a process holds now, without its mapped files. */
  memoryOf(one: ProcessStat): number;
  /** Nothing where that can't be told. */
  machineMemory(): MachineMemory | undefined;
  /** Lets the calls go on that an earlier supervisor paused. */
  resumeLeftPaused(): void;
}
