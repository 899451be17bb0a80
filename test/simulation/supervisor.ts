import { KeptStore } from '../../src/daemons/kept/store.js';
import { PROBE_ID_VARIABLE, Probes } from '../../src/daemons/probes.js';
import { Census } from '../../src/engine/census.js';
import { Enforcer } from '../../src/engine/enforcer.js';
import type { Engine, Participant } from '../../src/engine/engine.js';
import { tagOf } from '../../src/engine/marks.js';
import { KEPT, type Owner } from '../../src/engine/owner.js';
import { Reaper } from '../../src/engine/reaper.js';
import { SPARE_LIST } from '../../src/engine/spare-list.js';
import { listSpared } from '../../src/sessions/keeping/spared.js';
import { presences } from '../../src/sessions/leftovers/review.js';
import { SessionsParticipant } from '../../src/sessions/participant.js';
import type { SessionParts } from '../../src/sessions/parts.js';
import type { Origin } from '../../src/sessions/profile.js';
import { callAccounts, kernelGroups } from '../../src/sessions/resources.js';
import { SessionStore } from '../../src/sessions/store.js';
import { runPass } from '../../src/supervisor/pass.js';
import { SUPERVISOR_TITLE } from '../../src/system/anchor.js';
import { type Process, SUPERVISOR_PID } from './model/machine.js';
import { ORIGIN } from './model/wants.js';
import { modelBrokers } from './ports/brokers.js';
import { modelContainment } from './ports/containment.js';
import { modelKeptRecords } from './ports/kept.js';
import { modelFiles, modelLedger } from './ports/ledger.js';
import { modelSource } from './ports/source.js';
import type { Port } from './ports/step.js';

const VARIABLES = ['BERTH_SESSION', 'BERTH_CALL', 'TMUX', PROBE_ID_VARIABLE];

/** One life of the supervisor: the real engine, wired as src/supervisor/context.ts does it, on the model's ports. */
export class Supervisor {
  readonly process: Process;
  readonly parts: SessionParts;
  readonly probes: Probes;
  /** The stops that it was asked for and keeps only in memory, so that a crash may lose them. */
  readonly promises: { owner: Owner; truth: { owed: boolean } }[] = [];
  readonly #participants: Participant[] = [];

  constructor(port: Port) {
    const { machine, marks } = port.world;
    this.process = machine.fork(machine.init, {
      pid: SUPERVISOR_PID,
      sid: SUPERVISOR_PID,
      argv: [SUPERVISOR_TITLE],
      role: 'system',
      tag: marks === 'portable' ? undefined : tagOf(KEPT),
    });
    const source = modelSource(port);
    const clock = { now: () => machine.now, elapsed: () => machine.now };
    const containment = modelContainment(port);
    const census = new Census(
      { source, clock, variables: VARIABLES, groupOf: containment.groupOf },
      () => this.#participants,
    );
    const reaper = new Reaper(source, clock);
    const engine: Engine = {
      source,
      clock,
      census,
      reaper,
      enforcer: new Enforcer({ census, wake() {} }, reaper),
      join: (participant) => {
        this.#participants.push(participant);
      },
      // The round decides when a pass runs.
      wake() {},
      pollIn() {},
      later() {},
      passNow: () => this.pass(false),
    };
    const store = new SessionStore({
      engine,
      ledger: modelLedger(port),
      hooks: () => this.#participants,
      profileOf: (name) => ({ name, withheld: [], originOf: (env) => env[ORIGIN] as Origin | undefined }),
      rulesOf: () => SPARE_LIST,
    });
    const commands = { stored: () => '', storedOf: () => '', shown: () => '' };
    const records = modelKeptRecords(port);
    const kept = new KeptStore({
      engine,
      containment,
      records,
      log() {},
      rulesFor: () => SPARE_LIST,
      sessions: () => presences(store),
      endedFile: { read: () => undefined, write: () => true },
      alerts: { replace: () => [] },
    });
    this.parts = { engine, store, kept, containment, commands, state: '/state', log() {} };
    this.probes = new Probes('/state', engine);
    engine.join(modelBrokers(port, engine));
    engine.join(new SessionsParticipant(this.parts));
    engine.join(kept);
    engine.join(this.probes);
    this.#participants.push(
      callAccounts(this.parts),
      listSpared(this.parts),
      kernelGroups(this.parts),
      modelFiles(port),
    );
  }

  pass(tidy: boolean): void {
    runPass(this.parts.engine, this.#participants, tidy);
  }
}
