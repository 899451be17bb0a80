import { type Config, settingsFor } from '../../base/config/parse.js';
import type { Settings } from '../../base/config/sections.js';
import { containFault } from '../../base/log/faults.js';
import type { Survey } from '../../engine/census.js';
import { UNLIMITED } from '../../engine/containment/breach.js';
import type { Account, Workload } from '../../engine/containment/containment.js';
import { Gauge } from '../../engine/containment/gauge.js';
import { hasSession, residentMemoryOf, type Unit } from '../../engine/unit.js';
import type { DiskMeter, DiskUsers } from '../../guards/disk/meter.js';
import { NO_WRITERS } from '../../guards/disk/reading.js';
import type { Glance, Snapshot } from '../../guards/snapshot.js';
import type { Call } from '../../sessions/calls/calls.js';
import type { SessionsAndKept } from '../../sessions/parts.js';
import { Clients, lockingAmong } from './clients.js';
import { diagnosisOf } from './diagnosis.js';
import { once, oncePer } from './once.js';
import type { Queue } from './queue.js';
import { guardedLeftovers, unitsIn } from './units.js';

/** How old a reading of the machine may be where it decides no stop and no hold. */
const RECENT_MS = 1000;

function addToAccount(call: Call, { memory, tasks, cpuMs, peakMemory, peakTasks }: Account): void {
  call.memory = memory;
  call.tasks = tasks;
  call.cpuMs = Math.max(call.cpuMs, cpuMs);
  call.peakMemory = Math.max(call.peakMemory, peakMemory);
  call.peakTasks = Math.max(call.peakTasks, peakTasks);
}

/** Takes the readings that the guards are given. Whatever a reading needs to remember is kept here, and in no guard. */
export class Snapshots {
  readonly #gauge: Gauge;
  readonly #clients: Clients;
  readonly #cores: number;
  /** The ids of the units that the last pass measured. */
  #gauged = new Set<string>();
  #machine: { read(): Glance['machine']; at: number } | undefined;

  constructor(
    private readonly parts: SessionsAndKept,
    private readonly config: () => Config,
    private readonly meter: DiskMeter,
    private readonly queue: Queue,
  ) {
    this.#gauge = new Gauge(parts.engine.source, parts.engine.source.anonymousMemory);
    this.#cores = parts.engine.source.coreCount();
    this.#clients = new Clients(parts.engine);
  }

  /** For answering a call's helper, which must not wait for a reading that has only just been taken. */
  recent(): Glance & DiskUsers {
    return this.glance(RECENT_MS);
  }

  glance(mostAgeMs: number = 0): Glance & DiskUsers {
    const { parts, meter } = this;
    const { clock, source } = parts.engine;
    const all = parts.store.all;
    const sessions = all.map(({ record }) => record);
    const leftovers = guardedLeftovers(parts).map(({ record }) => record);
    const hasCalls = all.some(({ calls }) => calls.all.size > 0);
    const elapsed = clock.elapsed();
    if (!this.#machine || elapsed - this.#machine.at >= mostAgeMs)
      this.#machine = { read: once(() => source.machineMemory?.(sessions.map(({ agent }) => agent.pid))), at: elapsed };
    const machine = this.#machine.read;
    const config = once(this.config);
    const settings = oncePer((agent?: string) =>
      oncePer((workspace: string) => settingsFor(config(), agent, workspace)),
    );
    const totalMemory = once(() => settingsFor(config()).limits.total_memory);
    const disks = once(() => meter.read(glance));
    const atRest = sessions.length + leftovers.length > 0 ? 'resting' : 'none';
    const glance: Glance & DiskUsers = {
      now: clock.now(),
      elapsed,
      sessions,
      leftovers,
      cores: this.#cores,
      activity: hasCalls ? 'working' : atRest,
      settingsOf: (agent, workspace): Settings => settings(agent)(workspace),
      get totalMemory(): number {
        return totalMemory();
      },
      get machine(): Glance['machine'] {
        return machine();
      },
      get disks(): Glance['disks'] {
        return disks();
      },
    };
    return glance;
  }

  /** A fault in one reading must not cost the guards that do not need it. */
  take(survey: Survey): Snapshot {
    const { parts, meter } = this;
    const { table } = survey;
    const glance = this.glance();
    const { now, elapsed, sessions, activity, settingsOf, totalMemory, machine } = glance;
    const units = unitsIn(parts, survey, totalMemory);
    const inSessions = units.filter(hasSession);
    const turns = containFault('following the calls', () => this.queue.follow(glance, inSessions));
    const space = containFault('reading the disks', () => meter.look(glance, units, table));
    const filesInMemory = meter.memoryFiles.charges;
    const workload = { sessions, units: inSessions, filesInMemory, table, totalMemory, machine };
    const inspection = containFault('inspecting the caps', () => this.#inspect(workload));

    this.#gauge.keepOnly(this.#gauged);
    this.#gauged = new Set();
    const gauged = oncePer(({ id, processes }: Unit): number => {
      this.#gauged.add(id);
      return this.#gauge.measure(id, processes);
    });
    const diagnosis = once(() => diagnosisOf(parts.engine.source, meter.volumes));
    return {
      now,
      elapsed,
      sessions,
      activity,
      settingsOf,
      totalMemory,
      machine,
      cores: this.#cores,
      table,
      units,
      filesInMemory,
      inspection: inspection ?? { findings: [], headroom: UNLIMITED },
      disks: space?.disks ?? NO_WRITERS,
      losses: space?.losses ?? [],
      turns: turns?.turns ?? [],
      finishedTurns: turns?.finishedTurns ?? [],
      memoryOf(unit, nearEnough): number {
        const resident = residentMemoryOf(unit);
        return resident < nearEnough ? resident : gauged(unit);
      },
      exactMemoryOf: oncePer(({ processes }: Unit) => this.#gauge.measureExactly(processes)),
      servingAmong: (some) => this.#clients.servingAmong(some),
      lockingAmong: (some) => lockingAmong(some, parts.engine.source),
      get diagnosis(): Snapshot['diagnosis'] {
        return diagnosis();
      },
    };
  }

  /** Containment also keeps the kernel's limits in step, and counts what each call has used. */
  #inspect(workload: Workload): Snapshot['inspection'] {
    const { containment, store } = this.parts;
    const inspection = containment.inspect(workload);
    for (const [{ session, call }, account] of inspection.accounts) {
      const accounted = call === undefined ? undefined : store.get(session.id)?.calls.all.get(call);
      if (accounted) addToAccount(accounted, account);
    }
    return inspection;
  }
}
