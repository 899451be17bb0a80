import { containFault } from '../base/log/faults.js';
import { Census } from '../engine/census.js';
import { Enforcer } from '../engine/enforcer.js';
import type { Engine } from '../engine/engine.js';
import type { TableOptions } from '../engine/table.js';
import type { Clock } from '../system/clock.js';
import type { ProcessSource } from '../system/source.js';
import { Pace } from './pace.js';
import type { SupervisorParticipant } from './participants.js';
import { runPass } from './pass.js';

const WAKE_DELAY_MS = 15;
const RETRY_MS = 500;
const TIDY_MS = 10_000;

export interface SchedulerOptions extends TableOptions {
  /** False while another supervisor has the lock, since that one may know of sessions that this one does not. */
  mayAct?(): boolean;
}

/** The engine on the real clock: one timer that polls the participants, and runs a pass when one is worth its cost. */
export class Scheduler implements Engine {
  readonly source: ProcessSource;
  readonly clock: Clock;
  readonly census: Census;
  readonly enforcer: Enforcer;
  #participants: readonly SupervisorParticipant[] = [];
  readonly #pace: Pace;
  #timer: { handle: NodeJS.Timeout; at: number } | undefined;
  #chore: { run(): void; earliestAt: number; dueAt: number } | undefined;
  #woken = false;
  #tidiedAt: number;

  constructor(private readonly options: SchedulerOptions) {
    this.source = options.source;
    this.clock = options.clock;
    this.census = new Census(options, () => this.#participants);
    this.enforcer = new Enforcer(this);
    this.#pace = new Pace(options.clock);
    this.#tidiedAt = options.clock.elapsed();
  }

  get participants(): readonly SupervisorParticipant[] {
    return this.#participants;
  }

  /** The participants are built on the engine, so it gets their list afterwards, and once. */
  start(participants: readonly SupervisorParticipant[]): void {
    this.#participants = participants;
  }

  later(ms: number, doing: string, work: () => unknown): void {
    setTimeout(() => containFault(doing, work), ms).unref();
  }

  wake(delayMs: number = WAKE_DELAY_MS): void {
    this.#woken = true;
    this.pollIn(delayMs);
  }

  pollIn(ms: number): void {
    const at = this.clock.elapsed() + ms;
    if (at >= (this.#timer?.at ?? Number.POSITIVE_INFINITY)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(() => {
      this.#timer = undefined;
      this.pollIn(containFault('watching the machine', () => this.#tick()) ?? RETRY_MS);
      this.#takeChoreAlong();
    }, ms);
    this.#timer = { handle: handle.unref(), at };
  }

  /**
   * Runs a chore once, within this time. It goes with a tick in the second half of that time if there is one, because
   * waking an idle process costs more than a small chore does.
   */
  within(ms: number, chore: () => void): void {
    const run = (): void => {
      clearTimeout(handle);
      this.#chore = undefined;
      chore();
    };
    const handle = setTimeout(() => {
      run();
      // Ticks that fall in the first half would never take it along, so this brings them into step.
      if (this.#timer) this.pollIn(0);
    }, ms);
    const now = this.clock.elapsed();
    this.#chore = { run, earliestAt: now + ms / 2, dueAt: now + ms };
  }

  passNow(): void {
    if (this.options.mayAct?.() === false) {
      this.pollIn(RETRY_MS);
      return;
    }
    const tidy = this.clock.elapsed() - this.#tidiedAt > TIDY_MS;
    if (tidy) this.#tidiedAt = this.clock.elapsed();
    // The cost is not taken from the wall clock, or a runaway that starves the supervisor would also slow its watch.
    const cpuBefore = process.cpuUsage();
    const { survey, headroom } = runPass(this, this.#participants, tidy);
    const { user, system } = process.cpuUsage(cpuBefore);
    this.#woken = false;
    this.#pace.passed(survey.pulse, (user + system) / 1000, headroom);
    this.pollIn(this.enforcer.busy ? WAKE_DELAY_MS : this.#pace.pulseMs);
  }

  /** Lets the participants clear up. With `since`, it first reads every process that started from then on. */
  tidyNow(since?: number): void {
    const survey = since === undefined ? this.census.latest : this.census.survey({ thorough: true, since });
    for (const one of this.#participants) containFault('tidying', () => one.tidy?.(survey));
  }

  #takeChoreAlong(): void {
    const chore = this.#chore;
    const nextTickAt = this.#timer?.at ?? Number.POSITIVE_INFINITY;
    if (chore && this.clock.elapsed() >= chore.earliestAt && nextTickAt >= chore.dueAt) chore.run();
  }

  /** Returns how long until the next tick, which is for ever when nobody has anything to watch. */
  #tick(): number {
    const requests = this.#participants.flatMap((one) => containFault('polling', () => one.poll?.()) ?? []);
    const asked = Math.min(...requests.map(({ pollInMs }) => pollInMs ?? Number.POSITIVE_INFINITY));
    const urgencies = new Set(requests.map(({ urgency }) => urgency).filter((urgency) => urgency !== 'none'));
    if (this.enforcer.busy) urgencies.add('stopping');
    if (urgencies.size === 0) return asked;
    const working = urgencies.has('working');
    const circumstances = { stopping: urgencies.has('stopping'), woken: this.#woken, working };
    const wait = urgencies.has('now') ? 0 : this.#pace.wait(this.source.pulse(), circumstances);
    if (wait > 0) return Math.min(asked, wait, working ? this.#pace.pulseMs : this.#pace.restingPulseMs);
    this.passNow();
    return asked;
  }
}
