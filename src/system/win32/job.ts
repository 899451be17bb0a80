import type { Identity, Tag } from '../types.js';
import {
  closeHandle,
  filled,
  type Handle,
  INVALID_HANDLE,
  inheritableCopy,
  kernel32,
  PROCESS,
  pointerAt,
  SYNCHRONIZE,
  withProcess,
} from './api.js';
import { readStat } from './inspect.js';

const createJob = kernel32('intptr_t CreateJobObjectW(void *security, str16 name)');
const assign = kernel32('int AssignProcessToJobObject(intptr_t job, intptr_t process)');
const isInJob = kernel32('int IsProcessInJob(intptr_t process, intptr_t job, void *answer)');
const setJob = kernel32('int SetInformationJobObject(intptr_t job, int kind, void *value, uint32_t size)');
const queryJob = kernel32('int QueryInformationJobObject(intptr_t job, int kind, void *into, uint32_t size, void *n)');
const createPort = kernel32('intptr_t CreateIoCompletionPort(intptr_t file, intptr_t port, size_t key, uint32_t n)');
const takeMessage = kernel32(
  'int GetQueuedCompletionStatus(intptr_t port, void *message, void *key, void *value, uint32_t ms)',
);

const [PID_LIST, COMPLETION_PORT, EXTENDED_LIMITS] = [3, 7, 9];
const LIMITS = { size: 144, flags: 16, processes: 40, memory: 120, peakMemory: 136 } as const;
// No flag for breakaway: Git Bash would use it for every command. None for kill-on-close: the supervisor may die.
const LIMIT_PROCESSES_AND_MEMORY = 0x8 | 0x200;
const REFUSALS: Record<number, 'tasks' | 'memory'> = { 3: 'tasks', 10: 'memory' };
const MAX_LISTED = 65_536;
const MAX_MESSAGES = 10_000;

const open = new Set<Job>();
let pidList: Buffer | undefined;

/** The job of a session, or of one of its calls. A process can't leave it, and all that it starts is born in it. */
export class Job {
  #port: Handle = 0;

  private constructor(
    readonly tag: Tag,
    /** When its session began, which orders nested ones. */
    readonly since: number,
    readonly handle: Handle,
  ) {}

  /** Makes the job unless it exists. The name is global so that an ssh login and the desktop share it. */
  static open(tag: Tag, since: number = 0): Job | undefined {
    const handle: Handle = createJob(null, `Global\\berth-${tag.session}-${tag.call}`);
    const job = handle ? new Job(tag, since, handle) : undefined;
    if (job) open.add(job);
    return job;
  }

  /** Of the jobs that this process has open, the innermost that holds `process`. */
  static around(process: Handle): Job | undefined {
    return [...open].sort((a, b) => b.since - a.since || b.tag.call - a.tag.call).find((job) => job.#holds(process));
  }

  #holds(process: Handle): boolean {
    return !!filled(4, (answer) => isInJob(process, this.handle, answer))?.readInt32LE();
  }

  /** A job loses its name with its last handle, so its processes get one to keep, and to pass to their children. */
  pin(owner: Handle): void {
    inheritableCopy(this.handle, owner, SYNCHRONIZE);
  }

  /** False for a process that is in a job of its own making already, which this one can't be put around. */
  add({ pid, start }: Identity): boolean {
    const access = PROCESS.query | PROCESS.setQuota | PROCESS.terminate | PROCESS.duplicate;
    return !!withProcess(pid, access, (process) => {
      const added = readStat(pid, process)?.start === start && assign(this.handle, process);
      if (added) this.pin(process);
      return added;
    });
  }

  /** Its processes, and those of the jobs nested in it. */
  pids(): number[] {
    pidList ??= Buffer.alloc(8 + 8 * MAX_LISTED);
    const list = pidList;
    if (!queryJob(this.handle, PID_LIST, list, list.length, null)) return [];
    return Array.from({ length: list.readUInt32LE(4) }, (_, index) => pointerAt(list, 8 + 8 * index));
  }

  /** Past a limit, Windows refuses the allocation or the new process. With no argument, lifts both. */
  limit(limits?: { memory: number; tasks: number }): boolean {
    const value = Buffer.alloc(LIMITS.size);
    if (limits) {
      value.writeUInt32LE(LIMIT_PROCESSES_AND_MEMORY, LIMITS.flags);
      value.writeUInt32LE(limits.tasks, LIMITS.processes);
      value.writeBigUInt64LE(BigInt(limits.memory), LIMITS.memory);
    }
    return !!setJob(this.handle, EXTENDED_LIMITS, value, value.length);
  }

  peakMemory(): number {
    const value = filled(LIMITS.size, (into) => queryJob(this.handle, EXTENDED_LIMITS, into, LIMITS.size, null));
    return value ? pointerAt(value, LIMITS.peakMemory) : 0;
  }

  /** From now on, `refusal` has something to tell. */
  listen(): void {
    this.#port ||= createPort(INVALID_HANDLE, 0, 0, 1);
    // A job has one port at a time, and a supervisor that was killed leaves its own attached.
    for (const port of [0, this.#port]) setJob(this.handle, COMPLETION_PORT, BigInt64Array.of(0n, BigInt(port)), 16);
  }

  /** The limit that has refused something since the last call, here or in a nested job. */
  refusal(): 'tasks' | 'memory' | undefined {
    const [message, ignored] = [Buffer.alloc(4), Buffer.alloc(8)];
    let found: 'tasks' | 'memory' | undefined;
    for (let n = 0; this.#port && n < MAX_MESSAGES && takeMessage(this.#port, message, ignored, ignored, 0); n++) {
      found ??= REFUSALS[message.readUInt32LE()];
    }
    return found;
  }

  close(): void {
    if (!open.delete(this)) return;
    if (this.#port) {
      // Else messages would pile up for as long as a kept process goes on starting others.
      setJob(this.handle, COMPLETION_PORT, new BigInt64Array(2), 16);
      closeHandle(this.#port);
    }
    closeHandle(this.handle);
  }
}
