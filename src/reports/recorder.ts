import { constants } from 'node:os';
import { type LogEvent, readLog } from '../base/log/events.js';
import type { CallEvent } from '../base/protocol/messages/events.js';
import type { SessionTotals } from '../base/protocol/messages/report.js';
import type { Survey } from '../engine/census.js';
import type { Participant } from '../engine/engine.js';
import type { SessionHooks } from '../sessions/hooks.js';
import { hasAgent } from '../sessions/life/states.js';
import type { SessionControl } from '../sessions/parts.js';
import type { Session } from '../sessions/session.js';
import type { ProcessStat } from '../system/types.js';
import { readBranch } from './branch.js';
import { memorySampler } from './peak-memory.js';
import { removeOldTotals, totalsFile } from './stored.js';

/** The launcher tells how the agent ended within this time, so one write does for both, and no launcher waits for it. */
const SAVE_AFTER_END_MS = 50;
/** A suspended launcher tells of the end much later. */
const MOST_ENDED_IN_MEMORY = 100;
const PRUNE_EVERY_ENDS = 50;

/** What a launcher learned by waiting for its agent. */
export interface AgentExit {
  status?: number;
  signal?: number;
  cpuMs?: number;
  peakMemory?: number;
}

interface Tally {
  /** `calls` counts those that have been logged. */
  totals: SessionTotals;
  /** Absent once the session has ended. */
  session?: Session;
  sampleMemory(processes: readonly ProcessStat[]): void;
  /** The CPU time of the logged calls. */
  callCpuMs: number;
  /** Berth stopped the agent, so a signal is no news. */
  wasStopped?: boolean;
  /** What `roughly` gave when the totals were last saved. */
  saved?: string;
}

/** An idle agent's figures creep, which is not worth a write. */
function roughly({ calls, cpuMs, peakMemory, endedAt, status, signal }: SessionTotals): string {
  return [calls, Math.floor(cpuMs / 10_000), Math.floor(peakMemory / 2 ** 26), endedAt, status, signal].join();
}

/** Adds up what each session uses, and stores that for `berth report`. */
export class Recorder implements Participant, SessionHooks {
  readonly #live = new Map<string, Tally>();
  readonly #ended = new Map<string, Tally>();
  readonly #startedAt = Date.now();
  #endCount = 0;

  constructor(private readonly parts: SessionControl) {}

  /** The totals of the live sessions and of the last ones that ended, which the disk may lack. */
  get inMemory(): SessionTotals[] {
    const live = [...this.#live.values()].filter(({ session }) => !session?.isTrial);
    return [
      ...live.map(({ totals, session }) => ({
        ...totals,
        branch: readBranch(totals.workspace) ?? totals.branch,
        calls: totals.calls + (session?.calls.all.size ?? 0),
      })),
      ...[...this.#ended.values()].map(({ totals }) => totals),
    ];
  }

  onSessionOpen(session: Session): void {
    const { id, name, kind: agent, workspace, startedAt } = session.record;
    const isTakenOver = startedAt < this.#startedAt;
    const stored = isTakenOver ? totalsFile(this.parts.state, id).read() : undefined;
    const totals = stored?.totals ?? {
      ...{ id, name, agent, workspace, branch: null, startedAt: new Date(startedAt).toISOString(), endedAt: null },
      ...{ status: null, signal: null, calls: 0, cpuMs: 0, peakMemory: 0 },
    };
    const tally: Tally = { totals, session, sampleMemory: memorySampler(this.parts.engine, totals), callCpuMs: 0 };
    this.#live.set(id, tally);
    // A supervisor that was killed had logged the calls that it had not yet saved.
    for (const entry of isTakenOver ? readLog(this.parts.state, 'calls') : []) {
      if (entry.event === 'call' && entry.session === id && entry.time > (stored?.savedAt ?? '')) addCall(tally, entry);
    }
  }

  /** Hears of all that is logged about sessions. */
  count(event: LogEvent): void {
    const tally = event.session === undefined ? undefined : this.#live.get(event.session);
    if (tally && event.event === 'call') addCall(tally, event);
    if (tally && event.event === 'capped' && event.pid === tally.session?.record.agent.pid) tally.wasStopped = true;
  }

  followUp({ judgement }: Survey): undefined {
    for (const [id, { totals, sampleMemory }] of this.#live) {
      const processes: ProcessStat[] = [];
      let cpuMs = 0;
      for (const { role, process } of judgement.verdictsOf(id)) {
        if (role !== 'agent' && role !== 'member') continue;
        processes.push(process);
        cpuMs += process.cpuMs;
      }
      raiseCpu(totals, cpuMs);
      sampleMemory(processes);
    }
  }

  onSessionChange({ record }: Session): void {
    const tally = this.#live.get(record.id);
    if (tally) noteEnd(tally);
  }

  tidy(): void {
    for (const tally of [...this.#live.values(), ...this.#ended.values()]) this.#save(tally);
  }

  close(): void {
    this.tidy();
  }

  restore(): void {
    for (const tally of this.#live.values()) tally.saved = undefined;
    this.tidy();
  }

  releaseSession({ record: { id }, isTrial }: Session): boolean {
    const tally = this.#live.get(id);
    this.#live.delete(id);
    if (!tally || isTrial) return true;
    noteEnd(tally);
    tally.session = undefined;
    this.#ended.set(id, tally);
    for (const old of [...this.#ended.keys()].slice(0, -MOST_ENDED_IN_MEMORY)) this.#ended.delete(old);
    this.parts.engine.later(SAVE_AFTER_END_MS, 'saving a report', () => this.#saveEnded(tally));
    return true;
  }

  noteExit(id: string, { status, signal: number, cpuMs = 0, peakMemory = 0 }: AgentExit): void {
    const tally = this.#live.get(id) ?? this.#ended.get(id);
    // A launcher asks again if the answer does not come.
    if (!tally || tally.totals.status !== null || tally.totals.signal !== null) return;
    const { totals } = tally;
    const name = Object.entries(constants.signals).find(([, value]) => value === number)?.[0];
    const signal = number === undefined ? null : (name ?? `signal ${number}`);
    Object.assign(totals, { status: status ?? null, signal });
    raiseCpu(totals, cpuMs);
    // The kernel's figure is that of the largest single process.
    totals.peakMemory = Math.max(totals.peakMemory, peakMemory);
    if (signal && !tally.wasStopped) {
      const message = `${totals.agent === 'generic' ? 'the agent' : totals.agent} was killed by ${signal}, which Berth did not send`;
      this.parts.log({ event: 'agent-killed', session: id, workspace: totals.workspace, signal, message });
    }
    if (!tally.session && tally.saved !== undefined) this.#save(tally);
  }

  #saveEnded(tally: Tally): void {
    this.#save(tally);
    if (this.#endCount++ % PRUNE_EVERY_ENDS === 0) removeOldTotals(this.parts.state, (id) => this.#live.has(id));
  }

  #save(tally: Tally): void {
    const { totals, session } = tally;
    const now = roughly(totals);
    if (now === tally.saved || session?.isTrial) return;
    // A work tree may be removed as its session ends.
    totals.branch = readBranch(totals.workspace) ?? totals.branch;
    if (totalsFile(this.parts.state, totals.id).write({ savedAt: new Date().toISOString(), totals })) tally.saved = now;
  }
}

/** Each source misses something: samples what ended between them, and a parent's count what was orphaned. */
function raiseCpu(totals: SessionTotals, cpuMs: number): void {
  totals.cpuMs = Math.max(totals.cpuMs, Math.round(cpuMs));
}

/** A call's own peak is left out: it is a sum of resident sizes, or a cgroup's figure with the file cache in it. */
function addCall(tally: Tally, { cpuMs }: CallEvent): void {
  tally.totals.calls++;
  tally.callCpuMs += cpuMs;
  raiseCpu(tally.totals, tally.callCpuMs);
}

/** The session ends with its agent, though the clean-up may take a while longer. */
function noteEnd(tally: Tally): void {
  const { session, totals } = tally;
  if (!session || hasAgent(session.record.state) || totals.endedAt) return;
  totals.endedAt = new Date(session.record.changedAt).toISOString();
  tally.wasStopped ||= session.record.onRequest || (!!session.cause && session.cause.kind !== 'agent-ended');
}
