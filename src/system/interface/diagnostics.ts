import type { Reading } from '../reading.js';

export type Wait = 'terminal' | 'pipe' | 'lock' | 'socket' | 'child' | 'timer';

export interface Allowance {
  used: number;
  limit: number;
}

/** Why work stands still, which small allowances are running out, and the like. These only lead to a note, or spare. */
export interface Diagnostics {
  /** What a process is blocked on. Unknown for one that runs, or that waits for something else. */
  waitsOn(pid: number): Reading<Wait>;
  /** The bytes that it has read and written, by files and pipes alike. */
  bytesMoved(pid: number): Reading<{ read: number; written: number }>;
  /** Its open descriptors, against its own limit. */
  descriptors(pid: number): Reading<Allowance>;
  /** How many of its descriptors are of each kind. It looks at every one. */
  handles(pid: number): Reading<{ inotify: number; pseudoTerminals: number }>;
  pseudoTerminals(): Reading<Allowance>;
  /** How many inotify instances a user may have. */
  inotifyLimit(): Reading<number>;
  /** Those of these processes that are connected to an X or Wayland display, unless one of them serves it. */
  displayClients(pids: readonly number[]): Reading<number[]>;
  /** Whether no_new_privs is set on it, which Landlock needs and which is all that shows of Landlock. */
  hasNoNewPrivileges(pid: number): Reading<boolean>;
}
