import type { Identity, MachineMemory, ProcessStat, Pulse, Writes } from '../types.js';
import type { Job } from '../win32/job.js';

export type { Job };

export interface JobObjects {
  Job: typeof Job;
  isConsoleHost(name: string): boolean;
}

/** What this system's kernel offers for capping a set of processes. `reason` is shown to the user. */
export type KernelLimits =
  { kind: 'cgroups' } | { kind: 'jobs'; jobObjects: JobObjects; reason: string } | { kind: 'none'; reason: string };

export interface ExitStatusWatch {
  /** The status, or the name of the signal that ended the process. Nothing while it runs, or if the system can't tell. */
  read(): number | string | undefined;
  close(): void;
}

/** The nice value of the kernel session that a process is in. */
export interface SessionNice {
  read(pid: number): number | undefined;
  /** False if the kernel wants to be asked again a little later. */
  write(pid: number, nice: number): boolean;
}

/** What processes use of the machine, and what is left. Memory is in bytes. */
export interface Resources {
  kernelLimits: KernelLimits;
  /** Memory that can't be reclaimed, with each shared page divided among its users. */
  proportionalMemory(pid: number): number | undefined;
  /** Memory without mapped files, for the price of one short read. A page shared with a forked child counts for both. */
  anonymousMemory(process: ProcessStat): number;
  /** What a process has in swap, on a system whose `rss` leaves that out. */
  swapped: ((pid: number) => number) | undefined;
  /** A memory limit on a group that holds all of these agents counts as the size of the machine. */
  machineMemory(agents: readonly number[]): MachineMemory | undefined;
  pulse(): Pulse | undefined;
  writes(pid: number): Writes | undefined;
  /** How many processes a user may have, on a system where that is low enough to matter. */
  processesPerUser: (() => number | undefined) | undefined;
  /** How many cores this process may use. */
  coreCount(): number;
  /** Which cores a process may run on. */
  coresOf: ((pid: number) => number[] | undefined) | undefined;
  /** It holds for all that the process starts, too. */
  confineToCores: ((pid: number, cores: readonly number[]) => void) | undefined;
  /** For all of a process's threads, and for what it starts later. Without privilege it can't be undone. */
  raiseNice(pid: number, nice: number): void;
  sessionNice: SessionNice | undefined;
  /** Calls back when the process exits, and returns what ends the watch. Nothing where the caller has to poll. */
  watchExit: ((process: Identity, onExit: () => void) => (() => void) | undefined) | undefined;
  /** Begins to watch how a process will end, though it is no child of this one. Nothing if it has ended already. */
  watchExitStatus: ((process: Identity) => ExitStatusWatch | undefined) | undefined;
  /** As it does under `nohup`. */
  ignoresHangup: ((pid: number) => boolean) | undefined;
  /** A `start` by which the process was running its present program, and not the shell that it may have been before. */
  ranProgramBy: ((pid: number) => number | undefined) | undefined;
}
