/** What the supervisor answers about processes that outlive their session. */
import type { Kept, Named } from './sessions.js';

/** A kept, lingering, finishing or spared process, with all that it runs, or a kept one that died unasked. */
export interface ListedKept {
  /** Unique in its workspace. */
  name: string;
  workspace: string;
  pid: number;
  /** Those of all its processes, oldest first. */
  pids: number[];
  state: 'kept' | 'lingering' | 'finishing' | 'spared' | 'stopping' | 'ended';
  /** Why it stays, or how it ended, in words. */
  reason: string;
  /** When its time is up if nothing changes. Null if no time is set. */
  until: string | null;
  /** The session that it would have ended with, if any. */
  session: string | null;
  /** The harmless words only. */
  command: string;
  startedAt: string;
  memory: number;
  /** Null unless it lingers or is finishing. */
  memoryCap: number | null;
  tasks: number;
  cpuMs: number;
  ports: number[];
  /** The file that `berth logs` shows. */
  output: string | null;
  /** The last four are present once it has `ended`. This is when Berth noticed. */
  endedAt?: string;
  /** Both are null where the system does not tell how a process ended, or no supervisor was running. */
  status?: number | null;
  signal?: string | null;
  /** The end of its output, if Berth has that. */
  lastLines?: string[];
}

export interface KeptUnderName extends Kept {
  name: string;
  workspace: string;
  reason: string;
  output: string | null;
}

export interface StartedKept extends KeptUnderName {
  /** False if the name was that of a running process, which is then the answer. */
  started: boolean;
  /** False if no supervisor has it on record. It outlives the session all the same. */
  managed: boolean;
  /** True if it has run to its end already, with the status 0. What it started may run on. */
  ended?: boolean;
}

/** The answer to a caller that wants to start a command. */
export type Reservation =
  /** The caller now bears the entry's mark. It must give the command these variables, and report its start. */
  | { do: 'start'; mark: number; variables: Record<string, string>; kept: KeptUnderName }
  | { do: 'reuse'; kept: KeptUnderName }
  /** Whatever has the name is being started or stopped just now. */
  | { do: 'ask-again' };

export interface Stopped {
  id: string;
  stopped: Named[];
  /** The full id, if a container was stopped. Its processes are not listed. */
  container?: string;
  /** Set if it had ended already, and was only taken off the list. */
  cleared?: true;
}
