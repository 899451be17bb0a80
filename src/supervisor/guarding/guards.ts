import type { Config } from '../../base/config/parse.js';
import type { Unwrap } from '../../base/log/commands/command-line.js';
import { containFault } from '../../base/log/faults.js';
import type { AlertSink } from '../../base/protocol/messages/alerts.js';
import type { ListedMemoryFile } from '../../base/protocol/messages/listing.js';
import type { Survey } from '../../engine/census.js';
import { leastOf } from '../../engine/containment/breach.js';
import type { Decision, Participant, PollRequest } from '../../engine/engine.js';
import { DiskMeter } from '../../guards/disk/meter.js';
import type { Action, Guard, Ruling } from '../../guards/guard.js';
import type { Snapshot } from '../../guards/snapshot.js';
import { GUARDS } from '../../guards/table.js';
import { turnsGuard } from '../../guards/turns/guard.js';
import type { Recall } from '../../guards/turns/history.js';
import { mustAsk } from '../../guards/turns/state.js';
import type { SessionsAndKept } from '../../sessions/parts.js';
import type { Session } from '../../sessions/session.js';
import type { Fields } from '../../system/helper-fields.js';
import { helperWrapsCalls } from '../../system/host.js';
import { carryOut, type Means } from './actions.js';
import { Alerts } from './alerts.js';
import { Brake } from './brake.js';
import { Priorities } from './priorities.js';
import { Queue } from './queue.js';
import { Snapshots } from './snapshots.js';
import { Telling } from './telling.js';
import { unitsIn } from './units.js';

/**
 * How long a supervisor that does not answer can hold up a call that asks whether it may start. Without sh the
 * question is a line in the call's file, and the pass that reads it can be a second away.
 */
const PATIENCE_MS: number = helperWrapsCalls ? 1000 : 3000;
const NEVER: number = Number.POSITIVE_INFINITY;

export interface GuardsOptions {
  config(): Config;
  unwrap: Unwrap;
  history: Recall;
  alerts: AlertSink;
}

/** The guards' part in a pass: it takes one snapshot, asks every guard about it, and has their actions carried out. */
export class Guards implements Participant {
  /** While this is set, more calls may be about to be announced, and a pass that was asked for is put off. */
  isListening = false;
  readonly snapshots: Snapshots;
  readonly queue: Queue;
  readonly meter: DiskMeter;
  readonly #means: Means;
  readonly #alerts: Alerts;
  readonly #priorities: Priorities;
  /** The table's rows, each with its present state. */
  readonly #states: Map<Guard<unknown>, unknown>;
  #passDueAt = NEVER;

  constructor(
    private readonly parts: SessionsAndKept,
    { config, unwrap, history, alerts }: GuardsOptions,
  ) {
    const { disks } = parts.engine.source;
    this.queue = new Queue(parts, history, unwrap);
    this.meter = new DiskMeter(parts.engine.source, parts.engine.clock, parts.state);
    this.snapshots = new Snapshots(parts, config, this.meter, this.queue);
    const telling = new Telling(parts, (pid) =>
      disks.openForWriting(pid, (path) => this.meter.volumes.isWatched(path)),
    );
    this.#means = { parts, queue: this.queue, brake: new Brake(parts), telling, history };
    this.#alerts = new Alerts(alerts, telling, parts.engine.clock);
    this.#priorities = new Priorities(parts);
    this.#states = new Map(GUARDS.map((guard) => [guard, guard.initial]));
  }

  stateOf<State>(guard: Guard<State>): State {
    return (this.#states.get(guard) ?? guard.initial) as State;
  }

  get isPassAskedFor(): boolean {
    return this.#passDueAt !== NEVER;
  }

  passWithin(ms: number): void {
    this.#passDueAt = Math.min(this.#passDueAt, this.parts.engine.clock.elapsed() + ms);
  }

  poll(): PollRequest {
    this.#means.brake.release();
    const glance = this.snapshots.glance();
    const untilPass = this.isListening ? NEVER : this.#passDueAt - glance.elapsed;
    const request: Required<PollRequest> =
      untilPass > 0 ? { urgency: 'none', pollInMs: untilPass } : { urgency: 'now', pollInMs: NEVER };
    for (const [guard, state] of this.#states) {
      const answer = guard.poll && containFault(`guarding ${guard.name}`, () => guard.poll?.(glance, state));
      // A brake can't wait for the next guard's reading.
      if (answer?.actions?.length) this.parts.engine.enforcer.enforce(carryOut(this.#means, answer.actions));
      if (answer?.isPassDue) request.urgency = 'now';
      request.pollInMs = Math.min(request.pollInMs, answer?.pollInMs ?? NEVER);
    }
    return request;
  }

  guard(survey: Survey): Decision {
    this.#passDueAt = NEVER;
    this.#means.telling.followUp();
    const snapshot = this.snapshots.take(survey);
    const actionsIn = (rulings: readonly Ruling<unknown>[]): Action[] => rulings.flatMap(({ actions = [] }) => actions);
    const rulings = this.#ask(snapshot, ({ onlyTells }) => !onlyTells);
    const stops = carryOut(this.#means, actionsIn(rulings));
    // The first signal of a stop must not wait for what can as well be done in the next pass.
    if (stops.length === 0) {
      const passInMs = containFault('setting priorities', () => this.#priorities.apply(snapshot, actionsIn(rulings)));
      rulings.push({ passInMs }, ...this.#ask(snapshot, ({ onlyTells }) => !!onlyTells));
      containFault('stating alerts', () => this.#alerts.state(actionsIn(rulings)));
    }
    for (const { passInMs = NEVER, pollInMs = NEVER } of rulings) {
      this.passWithin(passInMs);
      this.parts.engine.pollIn(Math.min(passInMs, pollInMs));
    }
    return { stops, headroom: leastOf(rulings.flatMap(({ headroom }) => headroom ?? [])) };
  }

  tidy(survey: Survey): void {
    const { volumes } = this.meter;
    if (!volumes.all.some(({ accounts }) => accounts.size > 0)) return;
    const { sessions, totalMemory } = this.snapshots.recent();
    volumes.keepOnly(new Set([...sessions, ...unitsIn(this.parts, survey, totalMemory)].map(({ id }) => id)));
  }

  /** For the session's settings file. They are empty on a machine with room, so that a call there waits for nobody. */
  fieldsFor({ record }: Session): Fields {
    const turns = this.stateOf(turnsGuard);
    const { history } = this.#means;
    // Every pass asks this for every session, and most have never run a heavy command.
    const mayCompete = turns.busyCalls > 0 || history.largest(record.workspace) + history.widest(record.workspace) > 0;
    const asks = this.meter.isTight || (mayCompete && mustAsk(this.snapshots.recent(), turns, record, history));
    return asks ? { patience: PATIENCE_MS } : {};
  }

  /** What finished calls have left in RAM. A fault here must not cost the listing. */
  filesInMemory(): ListedMemoryFile[] | undefined {
    const { meter } = this;
    if (!meter.memoryFiles.hasLeftFiles) return undefined;
    return containFault('listing files in RAM', () => {
      meter.measure(this.snapshots.recent());
      const files = meter.memoryFiles.left().map(({ path, size, session }) => ({ path, size, session }));
      return files.length > 0 ? files : undefined;
    });
  }

  #ask(snapshot: Snapshot, isAsked: (guard: Guard<unknown>) => boolean): Ruling<unknown>[] {
    return GUARDS.filter(isAsked).flatMap((guard) => {
      const ruling = containFault(`guarding ${guard.name}`, () => guard.judge(snapshot, this.stateOf(guard)));
      if (ruling?.state !== undefined) this.#states.set(guard, ruling.state);
      return ruling ?? [];
    });
  }
}
