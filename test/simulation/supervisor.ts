import { emptyConfig } from '../../src/base/config/parse.js';
import { tagOf } from '../../src/engine/marks.js';
import { KEPT, type Owner } from '../../src/engine/owner.js';
import type { Origin } from '../../src/sessions/profile.js';
import { inOrder } from '../../src/supervisor/participants.js';
import { runPass } from '../../src/supervisor/pass.js';
import { containerService } from '../../src/supervisor/services/container.js';
import { type Wiring, wire } from '../../src/supervisor/wiring.js';
import { SUPERVISOR_TITLE } from '../../src/system/anchor.js';
import { type Process, SUPERVISOR_PID } from './model/machine.js';
import { ORIGIN } from './model/wants.js';
import { modelBrokers } from './ports/brokers.js';
import { modelContainerEngines } from './ports/containers.js';
import { modelContainment } from './ports/containment.js';
import { modelFiles, modelLedger } from './ports/ledger.js';
import { modelRecords } from './ports/records.js';
import { modelSource } from './ports/source.js';
import type { Port } from './ports/step.js';

const CONFIG = emptyConfig();

/** One life of the supervisor: the product's own wiring and order, on the model's ports. */
export class Supervisor {
  readonly process: Process;
  readonly wiring: Wiring;
  readonly parts: Wiring['sessions'];
  readonly probes: Wiring['probes'];
  /** The stops that it was asked for and keeps only in memory, so that a crash may lose them. */
  readonly promises: { owner: Owner; truth: { owed: boolean } }[] = [];
  /** The sessions whose file tells their calls to ask before they start. */
  readonly asking = new Set<string>();

  constructor(private readonly port: Port) {
    const { machine, marks } = port.world;
    this.process = machine.fork(machine.init, {
      pid: SUPERVISOR_PID,
      sid: SUPERVISOR_PID,
      argv: [SUPERVISOR_TITLE],
      role: 'system',
      tag: marks === 'portable' ? undefined : tagOf(KEPT),
    });
    this.wiring = wire({
      paths: { state: '/state' },
      config: () => CONFIG,
      source: modelSource(port),
      clock: { now: () => machine.now, elapsed: () => machine.now },
      containment: modelContainment(port),
      mayAct: () => true,
      agents: {
        profileOf: (name) => ({ name, withheld: [], originOf: (env) => env[ORIGIN] as Origin | undefined }),
        daemons: [],
        unwrap() {},
        commands: { stored: () => '', storedOf: () => '', shown: () => '' },
      },
      ledger: modelLedger(port),
      openRecords: (folder) => modelRecords(port, folder),
      history: { find() {}, largest: () => 0, widest: () => 0, learn() {} },
      containerEngines: modelContainerEngines(port),
    });
    const { engine, participants, sessions, probes, guards } = this.wiring;
    [this.parts, this.probes] = [sessions, probes];
    const wrapperFiles = modelFiles(port, (session) => {
      if ('patience' in guards.fieldsFor(session)) this.asking.add(session.record.id);
      else this.asking.delete(session.record.id);
    });
    // These four deal in sockets and in files that no decision reads, which the model lacks.
    const standIns = { brokers: modelBrokers(port, engine), wrapperFiles, recorder: {}, prompts: {} };
    engine.start(inOrder({ ...participants, ...standIns }, [containerService(this.wiring)]));
  }

  recover(): void {
    for (const one of this.wiring.engine.participants) one.recover?.();
  }

  /** Does what the scheduler does between passes. */
  poll(): { isPassDue: boolean; pollInMs: number } {
    const requests = this.wiring.engine.participants.flatMap((one) => one.poll?.() ?? []);
    return {
      isPassDue: requests.some(({ urgency }) => urgency === 'now'),
      pollInMs: Math.min(...requests.flatMap(({ pollInMs }) => pollInMs ?? [])),
    };
  }

  pass(tidy: boolean): void {
    const { engine } = this.wiring;
    const { world } = this.port;
    world.scans = 0;
    runPass(engine, engine.participants, tidy);
    if (world.scans !== 1) world.violate('a pass rested on more than one reading', `${world.scans} scans`);
  }
}
