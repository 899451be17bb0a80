import { Disk } from './disk.js';
import { noteOrphaned } from './evidence.js';
import type { Appetite } from './load.js';
import { Machine, type Process } from './machine.js';
import { Random } from './random.js';
import type { TrueCall, TrueDaemon, TrueSession, Truth } from './truth.js';

/** Linux with a delegated cgroup, other Linux, and macOS. */
export const MARKS = ['cgroups', 'tags', 'portable'] as const;
export const GRACE_MS = 1000;
const MOST_PROCESSES = 40;

export interface TrueContainer {
  id: string;
  session: TrueSession;
  client: Process;
  isAttached: boolean;
  isRunning: boolean;
  startedAt: number;
}

/** Everything in a round but the supervisor: what outlives its crash. */
export class World {
  readonly random: Random;
  readonly marks: (typeof MARKS)[number];
  /** Whether this round is about what outlives its session. In the others, lingering and finishing are turned off. */
  readonly lingers: boolean;
  /** Whether calls are stopped at a cap in this round, and not on request. */
  readonly hasCaps: boolean;
  /** Whether this round is about the guards and about containers. */
  readonly isPressed: boolean;
  /** The call that the pass under way finds to be past its cap. */
  runaway: TrueCall | undefined;
  readonly machine: Machine;
  readonly disk = new Disk();
  /** The user's terminal. */
  readonly shell: Process;
  readonly sessions: TrueSession[] = [];
  readonly daemons: TrueDaemon[] = [];
  readonly files: Appetite[] = [];
  readonly heavyCalls = new Set<Truth>();
  readonly containers: TrueContainer[] = [];
  /** Each gives the supervisor one answer that the container engine owes it. */
  readonly engineAnswers: (() => void)[] = [];
  readonly history: string[] = [];
  /** The first invariant that broke. */
  violation: string | undefined;
  /** The number of the supervisor's pass or request that is under way. */
  operation: number | undefined;
  /** How often the process table has been read since the last pass began. */
  scans = 0;
  #lastNumber = 0;

  constructor(
    seed: number,
    /** How often each thing happened, over all rounds. It shows that the rounds reach what they are meant to. */
    readonly counts: Record<string, number>,
  ) {
    this.random = new Random(seed);
    this.marks = MARKS[seed % MARKS.length];
    this.lingers = seed % 4 === 0;
    this.isPressed = seed % 8 === 2;
    this.hasCaps = seed % 8 === 7 || this.isPressed;
    this.machine = new Machine(this.random, this.random.pick([50, 80, 30_000]));
    this.shell = this.machine.fork(this.machine.init, { argv: ['bash'], role: 'system' });
    this.shell.sid = this.shell.pid;
  }

  get hasRoom(): boolean {
    return this.machine.processes.size < MOST_PROCESSES;
  }

  newNumber(): number {
    return ++this.#lastNumber;
  }

  note(event: string, subject: Process | string = ''): void {
    this.counts[event] = (this.counts[event] ?? 0) + 1;
    if (this.violation) return;
    const indent = this.operation === undefined ? '' : '  ';
    this.history.push(`${this.machine.now} ${indent}${event} ${typeof subject === 'string' ? subject : name(subject)}`);
  }

  violate(invariant: string, detail: string): void {
    this.violation ??= `${invariant}: ${detail}`;
  }

  /** One live process that passes the test and is free to act, if there is one. */
  pickProcess(test: (one: Process) => boolean): Process | undefined {
    return this.random.pick(this.machine.all.filter((one) => one.execEndsAt <= this.machine.now && test(one)));
  }

  fork(event: string, parent: Process, changes: Partial<Process> = {}): Process {
    const child = this.machine.fork(parent, changes);
    if (this.operation !== undefined) child.hops++;
    this.note(event, child);
    return child;
  }

  exit(ended: Process): void {
    if (!ended.alive) return;
    this.note('exit', ended);
    for (const orphan of this.machine.remove(ended)) noteOrphaned(this, orphan);
    ended.onExit?.();
  }
}

export function name({ argv, pid, start, ppid, truth }: Process): string {
  return `${argv[0]} ${pid}@${start} under ${ppid} (${truth.label})`;
}
