import type { Clock } from '../system/clock.js';
import type { ProcessSource } from '../system/source.js';
import type { Pulse } from '../system/types.js';
import type { Claim } from './claims.js';
import { Judgement } from './judge.js';
import { isSessionOwner, type Owner, sessionOf, sessionOwner } from './owner.js';
import { ProcessTable, type Table, type TableOptions } from './table.js';

/** The machine at one moment, as a value. */
export interface Survey {
  /** The wall-clock time. */
  at: number;
  table: Table;
  judgement: Judgement;
  /** The owners whose processes were all read anew. A stop's first signal must rest on such a reading. */
  fresh: readonly Owner[];
  /** The machine's counters just before the scan. */
  pulse: Pulse | undefined;
  /** True if nothing forked during the scan, so that no process can have slipped through it. */
  still: boolean;
  /** True if every process was read. Otherwise a row that was nobody's may hide a newer process with the same pid. */
  thorough: boolean;
}

/** Whoever has processes: the sessions, the brokers, the probes. */
export interface Claimant {
  claims(): Claim[];
  /** Called with every survey, so that what only ancestry proves can go into the next claim. */
  remember?(survey: Survey): void;
}

export interface SurveyOptions {
  fresh?: readonly Owner[];
  /** Also reads again the processes that were nobody's. Otherwise those are taken as unchanged. */
  thorough?: boolean;
  /** Reads details of processes from this start on, even if they are too old for any claim. */
  since?: number;
}

function leadersOf(claim: Claim): (number | undefined)[] {
  return claim.kind === 'session' ? [claim.agent.pid, claim.launcher?.pid] : [claim.leader?.pid];
}

/** The one process table, and the last judgement of it. */
export class Census {
  readonly #table: ProcessTable;
  readonly #source: ProcessSource;
  readonly #clock: Clock;
  readonly #claimants: () => readonly Partial<Claimant>[];
  /** Whether some process has changed hands since the last judgement. */
  #isOutdated = false;
  #latest: Survey;

  constructor(options: TableOptions, claimants: () => readonly Partial<Claimant>[]) {
    this.#claimants = claimants;
    this.#table = new ProcessTable(options);
    this.#source = options.source;
    this.#clock = options.clock;
    const table: Table = new Map();
    const judgement = new Judgement(table, []);
    this.#latest = {
      at: options.clock.now(),
      table,
      judgement,
      fresh: [],
      pulse: undefined,
      still: false,
      thorough: false,
    };
  }

  get latest(): Survey {
    return this.#latest;
  }

  /** Berth has just changed this process, or whose it is. The next survey reads everything about it afresh. */
  forget(pid: number): void {
    this.#isOutdated = true;
    this.#table.forget(pid);
  }

  /** Reads the process table and judges it. */
  survey({ fresh = [], thorough = fresh.length > 0, since = Number.POSITIVE_INFINITY }: SurveyOptions = {}): Survey {
    const claims = this.#claims();
    const previous = this.#latest.judgement;
    for (const owner of fresh) {
      const related = isSessionOwner(owner) ? previous.verdictsOf(owner.session) : previous.condemned(owner);
      for (const { process: one } of related) this.#table.forget(one.pid);
    }
    // A session whose record has only just come back has no verdicts yet, and its processes may have been kept meanwhile.
    const sessions = new Set(fresh.flatMap((owner) => sessionOf(owner) ?? []));
    for (const { pid, mark } of sessions.size > 0 ? this.#latest.table.values() : []) {
      if (sessions.has(sessionOf(mark) ?? '')) this.#table.forget(pid);
    }
    const leaders = new Set(claims.flatMap(leadersOf));
    const pulse = this.#source.pulse();
    const table = this.#table.scan({
      since: claims.reduce((earliest, claim) => Math.min(earliest, claim.since), since),
      reread: (pid) => thorough || previous.concerns(pid) || leaders.has(pid),
    });
    const still = !!pulse && pulse.lastPid === this.#source.pulse()?.lastPid;
    return this.#judge({ at: this.#clock.now(), table, fresh, pulse, still, thorough }, claims);
  }

  /** The last reading, judged by the claims as they are now. The surveys that were handed out stay as they were. */
  current(): Survey {
    return this.#isOutdated ? this.#judge(this.#latest) : this.#latest;
  }

  /**
   * Like `current`, but also a fresh reading of these sessions, so that a stop can begin at once. Another scan would
   * first have to read all that a fork storm has made in the meantime.
   */
  completedFor(sessions: readonly string[]): Survey {
    if (sessions.length === 0) return this.current();
    const { judgement, fresh } = this.#latest;
    const pids = sessions.flatMap((id) => judgement.verdictsOf(id).map((verdict) => verdict.process.pid));
    const owners = sessions.map((id) => sessionOwner(id));
    return this.#judge({ ...this.#latest, table: this.#table.complete(pids), fresh: [...fresh, ...owners] });
  }

  #claims(): Claim[] {
    return this.#claimants().flatMap((claimant) => claimant.claims?.() ?? []);
  }

  #judge(reading: Omit<Survey, 'judgement'>, claims: Claim[] = this.#claims()): Survey {
    const survey = { ...reading, judgement: new Judgement(reading.table, claims) };
    this.#latest = survey;
    this.#isOutdated = false;
    for (const claimant of this.#claimants()) claimant.remember?.(survey);
    return survey;
  }
}
