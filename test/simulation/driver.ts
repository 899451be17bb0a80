import { eventsOf } from './actions/index.js';
import { recoverProbes } from './actions/probes.js';
import { noteSeen } from './model/evidence.js';
import { TICK_MS } from './model/machine.js';
import { reviewWants } from './model/wants.js';
import type { World } from './model/world.js';
import { Crash } from './ports/step.js';
import { Supervisor } from './supervisor.js';

/** `disturbed` is an operation that ran to its end while processes changed under it. */
export type Ending = 'calm' | 'disturbed' | 'crashed';

/** Runs the supervisor's operations, moves the machine on between their steps, and crashes and replaces it. */
export class Driver {
  /** The chances at each step. */
  odds: { change: number; crash: number };
  #supervisor: Supervisor | undefined;
  #ending: Ending = 'calm';

  constructor(readonly world: World) {
    const { random } = world;
    this.odds = { change: random.pick([0, 0.003, 0.02]), crash: random.pick([0, 0.0005, 0.003]) };
  }

  /** Runs one pass or request. If no supervisor runs, a new one first recovers from the disk. */
  async operate(event: string, work: (supervisor: Supervisor) => unknown): Promise<Ending> {
    const { world } = this;
    world.note(event);
    reviewWants(world);
    world.operation = world.newNumber();
    this.#ending = 'calm';
    try {
      await work(this.#supervisor ?? this.#start());
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
    }
    world.operation = undefined;
    reviewWants(world);
    const ending = this.#ending as Ending;
    if (ending === 'crashed') this.#bury();
    await this.#answerForEngine();
    return ending;
  }

  /** Asks again after a crash, as a client does. */
  async insist(event: string, work: (supervisor: Supervisor) => unknown): Promise<Ending> {
    const first = await this.operate(event, work);
    for (let ending = first; ending === 'crashed'; ) ending = await this.operate(event, work);
    return first === 'calm' ? first : 'disturbed';
  }

  async pass(tidy: boolean): Promise<void> {
    const { machine } = this.world;
    const readable = machine.all.every(({ execEndsAt }) => execEndsAt <= machine.now);
    const written = this.world.history.length;
    const ending = await this.operate(tidy ? 'tidy pass' : 'pass', (supervisor) => {
      supervisor.poll();
      supervisor.pass(tidy);
    });
    // A signal changes the machine too, and then the pass has not seen what is there now.
    const signalled = this.world.history.length > written + 1;
    if (tidy && readable && ending === 'calm' && !signalled) noteSeen(this.world);
    if (ending === 'calm') reviewWants(this.world, true);
    // Berth can tell by a start time that a process is younger than a pass, since a pass takes time.
    if (this.world.lingers) machine.now += TICK_MS;
  }

  get isIdle(): boolean {
    return !!this.#supervisor && !this.#supervisor.parts.engine.enforcer.busy;
  }

  #start(): Supervisor {
    const supervisor = new Supervisor({ world: this.world, step: () => this.#step() });
    this.#supervisor = supervisor;
    supervisor.recover();
    recoverProbes(this.world, supervisor);
    return supervisor;
  }

  /** A supervisor that has crashed gets no answer. */
  async #answerForEngine(): Promise<void> {
    const answers = this.world.engineAnswers.splice(0);
    if (answers.length === 0 || !this.#supervisor) return;
    for (const answer of answers) answer();
    await new Promise(setImmediate);
  }

  #step(): void {
    const { world, odds } = this;
    if (world.operation === undefined) return;
    if (this.#ending === 'crashed') throw new Crash();
    const roll = world.random.next();
    if (roll < odds.crash) {
      this.#ending = 'crashed';
      world.note('crash');
      throw new Crash();
    }
    if (roll >= odds.crash + odds.change) return;
    this.#ending = 'disturbed';
    world.note('change between steps');
    world.random.pickWeighted(eventsOf(world).actions).run(world);
  }

  #bury(): void {
    const { parts, promises, process: ended } = this.#supervisor as Supervisor;
    this.#supervisor = undefined;
    for (const { owner, truth } of promises) if (parts.engine.enforcer.isStopping(owner)) truth.owed = false;
    // What only ancestry proves of a broker is not on the disk.
    for (const one of this.world.machine.all) if (one.truth.kind === 'broker') one.seen = false;
    this.world.exit(ended);
  }
}
