import type { Group } from '../../../src/engine/table.js';
import type { Tag } from '../../../src/system/types.js';
import type { Load } from './load.js';
import type { Random } from './random.js';
import { type Truth, USERS } from './truth.js';
import { FRESH_STANDING, type Standing } from './wants.js';

export const INIT_PID = 1;
/** Every supervisor has this pid, because the engine reads its own from `process.pid`. */
export const SUPERVISOR_PID = process.pid;
export const TICK_MS = 10;
const FIRST_PID = 10;

export interface Process {
  pid: number;
  start: number;
  ppid: number;
  sid: number;
  argv: string[];
  env: Readonly<Record<string, string>>;
  tag?: Tag;
  group?: Group;
  /** Until this time it is in the middle of an exec, and its arguments and variables read as empty. */
  execEndsAt: number;
  onTerm: 'exit' | 'ignore' | 'clean-up';
  /** Who has connected to it, if it listens. */
  clients?: Process[];
  /** Since when it has used a whole core. */
  busySince?: number;
  load?: Load;
  /** It has had STOP, and no CONT since. */
  stopped?: boolean;
  /** The process that reads its output. */
  pipesTo?: Process;
  alive: boolean;
  onExit?(): void;

  truth: Truth;
  role: 'plain' | 'system' | 'launcher' | 'agent' | 'wrapper' | 'leader';
  /** What shows that it is to be spared, even with its parent gone. */
  shield?: 'name' | 'variable';
  /** A pass that nothing disturbed has read it, together with what shows whose it is. */
  seen: boolean;
  standing: Standing;
  /** The user has stopped it by name, and Berth has agreed. */
  mustGo?: boolean;
  /** How many forks in a row, ending with its own, fell within an operation of the supervisor. */
  hops: number;
  /** It stopped being this owner's during this operation, perhaps after the supervisor had read it. */
  was?: { truth: Truth; operation: number };
}

/** A kernel: processes, their pids and a clock. */
export class Machine {
  readonly processes = new Map<number, Process>();
  /** Pids that are not handed out again. */
  readonly retired = new Set<number>();
  now = 1_000_000;
  lastPid = FIRST_PID;
  readonly init: Process;
  readonly #lastStarts = new Map<number, number>();

  constructor(
    private readonly random: Random,
    private pidLimit: number,
  ) {
    const kernel = { pid: 0, sid: INIT_PID, env: {}, onTerm: 'ignore', truth: USERS, hops: 0 } as Process;
    this.init = this.fork(kernel, { pid: INIT_PID, argv: ['init'], role: 'system' });
  }

  get all(): Process[] {
    return [...this.processes.values()];
  }

  fork(parent: Process, changes: Partial<Process> = {}): Process {
    this.now += this.random.below(TICK_MS);
    const start = Math.floor(this.now / TICK_MS);
    const { sid, env, tag, group, truth, was, hops } = parent;
    const child: Process = {
      pid: changes.pid ?? this.#nextPid(start),
      start,
      ppid: parent.pid,
      sid,
      argv: ['work'],
      env,
      tag,
      group,
      execEndsAt: 0,
      onTerm: 'exit',
      alive: true,
      onExit: undefined,
      truth,
      role: 'plain',
      shield: parent.shield === 'variable' ? 'variable' : undefined,
      seen: false,
      standing: { ...(parent.standing ?? FRESH_STANDING) },
      hops,
      was,
    };
    this.processes.set(child.pid, Object.assign(child, changes));
    this.#lastStarts.set(child.pid, start);
    return child;
  }

  /** Returns the children, which init has adopted. */
  remove(ended: Process): Process[] {
    const orphans = this.childrenOf(ended);
    ended.alive = false;
    this.processes.delete(ended.pid);
    for (const orphan of orphans) orphan.ppid = INIT_PID;
    return orphans;
  }

  childrenOf(parent: Process): Process[] {
    return parent.alive ? this.all.filter(({ ppid }) => ppid === parent.pid) : [];
  }

  /** The process and all below it, parents first. */
  familyOf(top: Process): Process[] {
    return [top, ...this.childrenOf(top).flatMap((child) => this.familyOf(child))];
  }

  /** Other programs' short-lived processes move the counter on. */
  skipPids(count: number): void {
    this.lastPid = FIRST_PID + ((this.lastPid - FIRST_PID + count) % (this.pidLimit - FIRST_PID));
  }

  /** As a kernel does it: in a circle, past live pids and live session numbers. No circle is as short as one tick. */
  #nextPid(start: number): number {
    const sessionNumbers = new Set(this.all.map(({ sid }) => sid));
    const isTaken = (pid: number) =>
      this.processes.has(pid) ||
      sessionNumbers.has(pid) ||
      this.retired.has(pid) ||
      this.#lastStarts.get(pid) === start;
    for (let tries = 0; ; tries++) {
      if (tries > this.pidLimit) this.pidLimit++;
      this.skipPids(1);
      if (!isTaken(this.lastPid)) return this.lastPid;
    }
  }
}
