import { type CommandLine, scriptOf, type Unwrap } from '../../base/log/commands/command-line.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { SessionUnit } from '../../engine/unit.js';
import type { HoldCause } from '../../guards/guard.js';
import type { Glance, Snapshot } from '../../guards/snapshot.js';
import type { Contender } from '../../guards/turns/decide.js';
import { budgetBeforeYield, holdBudget, type Known } from '../../guards/turns/forecast.js';
import type { Recall } from '../../guards/turns/history.js';
import { type FinishedTurn, parentCallOf, type Turn } from '../../guards/turns/turn.js';
import type { Call } from '../../sessions/calls/calls.js';
import type { SessionControl } from '../../sessions/parts.js';
import { callId, type Session } from '../../sessions/session.js';
import { isOwnHelper } from '../../system/anchor.js';
import { helperWrapsCalls } from '../../system/host.js';
import { CallHold, resumeLeftPaused } from './hold.js';
import { fileLine, type Line } from './lines.js';

/** A call's command. It stays in memory. */
export interface Command {
  text: string;
  known: Known | undefined;
  /** The id of the call of the same session that started this one. */
  parentCall: string | undefined;
  /** When its agent would stop it. */
  timeoutMs: number | undefined;
}

/** What is known of a call as it starts. */
export interface Arrival {
  command: Command | undefined;
  line: Line | undefined;
  /** Its helper has not started the command, and awaits an answer. */
  isAsking: boolean;
  /** Sizes the call as it starts, and gives the variables for that. */
  size?(): Record<string, string>;
}

interface Entry {
  serial: number;
  session: Session;
  call: Call;
  arrival: Arrival;
  hold: CallHold;
  /** When it started, or took its place in the queue. */
  since: number;
  /** As of the last pass. */
  processes: readonly ProcessInfo[];
}

function endingOf({ status, breach }: Call): FinishedTurn['ending'] {
  // A status above 128 is that of a signal.
  if (breach || status === undefined || status > 128) return 'cut short';
  return status === 0 ? 'succeeded' : 'failed';
}

/** Follows each call from its start to its return, and holds or releases it as the turns' guard says. */
export class Queue {
  /** By the call's id: the calls that have been announced since the last pass, and those that a pass has seen. */
  readonly #arrivals = new Map<string, Arrival & { at: number }>();
  readonly #entries = new Map<string, Entry>();
  #serial = 0;

  constructor(
    private readonly parts: SessionControl,
    private readonly history: Recall,
    private readonly unwrap: Unwrap,
  ) {}

  get size(): number {
    return this.#arrivals.size + this.#entries.size;
  }

  /** `outerCall` is the value that BERTH_CALL had when the helper started. */
  commandOf(session: Session, { argv, env }: Pick<CommandLine, 'argv' | 'env'>, outerCall?: string): Command {
    const text = (scriptOf(argv, this.unwrap) ?? argv).join(' ');
    return {
      text,
      known: this.history.find(session.record.workspace, text),
      parentCall: outerCall ? callId(session, Number(outerCall)) : undefined,
      timeoutMs: session.profile.callTimeoutMs?.(env),
    };
  }

  /** A pass may have found the call's file first. Its helper knows more, so the call is then followed anew. */
  announce(id: string, arrival: Arrival): void {
    this.#entries.get(id)?.hold.resume();
    this.#entries.delete(id);
    this.#arrivals.set(id, { ...arrival, at: this.parts.engine.clock.elapsed() });
  }

  /** Brings the queue in step with the units of a pass. */
  follow(glance: Glance, units: readonly SessionUnit[]): Pick<Snapshot, 'turns' | 'finishedTurns'> {
    const turns: Turn[] = [];
    const returned = new Map(this.#entries);
    for (const unit of units) {
      const session = this.parts.store.get(unit.session.id);
      const call = unit.call === undefined ? undefined : session?.calls.all.get(unit.call);
      if (!session || !call) continue;
      if (call.wasLeftPaused) resumeLeftPaused(this.parts, session, call, unit.processes);
      if (!call.wrapper && !this.#arrivals.has(unit.id)) continue;
      const entry = this.#entries.get(unit.id) ?? this.#enter(unit, session, call);
      if (call.wrapper) {
        returned.delete(unit.id);
        turns.push(this.#turnOf(glance, unit, entry));
      } else returned.set(unit.id, entry);
    }
    this.#arrivals.clear();
    return { turns, finishedTurns: [...returned].flatMap(([id, entry]) => this.#finish(id, entry)) };
  }

  /** Whether this call is known to keep the CPU busy. */
  isBusyWork(id: string): boolean {
    return !!this.#entries.get(id)?.arrival.command?.known?.cpu;
  }

  hold(id: string, cause: HoldCause): void {
    const entry = this.#entries.get(id);
    entry?.hold.begin(entry.processes, cause);
  }

  release({ id, isHeavy }: Pick<Contender, 'id' | 'isHeavy'>): void {
    const entry = this.#entries.get(id);
    entry?.hold.resume();
    if (entry?.hold.phase !== 'waiting') return;
    if (isHeavy) this.#sendToBack(entry);
    entry.arrival.line?.start(entry.arrival.size?.() ?? {});
    this.#endWait(entry);
  }

  #enter(unit: SessionUnit, session: Session, call: Call): Entry {
    const { clock } = this.parts.engine;
    const arrival = this.#arrivals.get(unit.id) ?? { ...this.#introduce(session, call, unit), at: clock.elapsed() };
    const hold = new CallHold(this.parts, session, call, arrival.line, arrival.isAsking);
    // A busy supervisor hears of calls late and in any order, so a running call's own file says how old it is.
    const since = arrival.isAsking ? arrival.at : clock.elapsed() - Math.max(0, clock.now() - call.startedAt);
    const entry = { serial: this.#serial++, session, call, arrival, hold, since, processes: [] };
    this.#entries.set(unit.id, entry);
    return entry;
  }

  /** For a call that no helper has announced. Without sh none is, and the helper is reached through the call's file. */
  #introduce(session: Session, { commandLine, number }: Call, { processes }: SessionUnit): Arrival {
    const command =
      commandLine && this.commandOf(session, commandLine, helperWrapsCalls ? undefined : commandLine.env.BERTH_CALL);
    if (helperWrapsCalls) return { command, line: undefined, isAsking: false };
    const files = this.parts.store.ledger.callFiles(session.record.id);
    const line = fileLine({ read: () => files.read(number), append: (text) => files.append(number, text) });
    return { command, line, isAsking: line.isAsking(processes) };
  }

  #turnOf(glance: Glance, unit: SessionUnit, entry: Entry): Turn {
    const { serial, hold, session } = entry;
    const { record } = session;
    const { command, line } = entry.arrival;
    const { enabled, max_wait } = glance.settingsOf(record.kind, record.workspace).sharing;
    const mostMs = Math.min(max_wait, budgetBeforeYield(session.profile.callYieldMs, command?.known));
    hold.allowedMs = enabled ? holdBudget(mostMs, command?.timeoutMs, command?.known) : 0;
    // The helper's sentinel must go on running, since it is what ends a pause if all else fails.
    entry.processes = unit.processes.filter(({ argv }) => !isOwnHelper(argv));
    if (unit.isEnding) hold.resume();
    if (hold.phase === 'waiting' && !line?.isAsking(entry.processes)) this.#endWait(entry);
    return {
      id: unit.id,
      serial,
      session: record,
      unit,
      processes: entry.processes,
      parentCall: command?.parentCall ?? parentCallOf(record),
      known: command?.known,
      phase: hold.phase,
      since: entry.since,
      ranMs: this.parts.engine.clock.elapsed() - entry.since - hold.pausedMs,
      budgetMs: hold.budgetMs,
      canBeHeld: hold.isPossible,
      heldFor: hold.heldFor,
    };
  }

  #finish(id: string, { serial, session, call, arrival: { command }, hold }: Entry): FinishedTurn[] {
    this.#entries.delete(id);
    hold.resume();
    call.hold = undefined;
    if (!command || hold.phase === 'waiting') return [];
    const durationMs = Math.max(0, (call.endedAt ?? this.parts.engine.clock.now()) - call.startedAt - hold.heldMs);
    const { text, known } = command;
    return [
      {
        id,
        serial,
        cpuMs: call.cpuMs,
        hasKept: !!call.hasKept,
        session: session.record,
        known,
        command: text,
        ending: endingOf(call),
        durationMs,
      },
    ];
  }

  #endWait(entry: Entry): void {
    entry.hold.endWait();
    entry.since = this.parts.engine.clock.elapsed();
  }

  /** A session that has had its turn queues again behind the others. */
  #sendToBack(admitted: Entry): void {
    for (const entry of this.#entries.values()) {
      const isBehind =
        entry.hold.phase === 'waiting' && entry.session === admitted.session && entry.since >= admitted.since;
      if (isBehind && entry !== admitted) entry.since = this.parts.engine.clock.elapsed();
    }
  }
}
