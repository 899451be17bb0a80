import { identityKey, processes } from '../platform/processes.js';
import { errorMessage } from '../text/errors.js';
import { advanceLife, agentHasEnded } from './endings.js';
import { Enforcer } from './enforcer.js';
import { Pace } from './pace.js';
import { Reaper } from './reaper.js';
import type { Registry } from './registry.js';
import { reportSuspect, settleSpared } from './release.js';
import type { Session } from './session.js';
import { tendCalls, tendProcesses } from './upkeep.js';
import { sweepAgentIndex } from './wrapper-files.js';

const IDLE_TICK_MS = 500;
/** `berth run` reports its agent's end at once, so this matters only for an agent that has no launcher. */
const AGENT_CHECK_MS = 400;
const POKE_DELAY_MS = 15;
const HOUSEKEEPING_MS = 10_000;

/** The supervisor's loop: looks at the machine when that is due, and acts on what it sees. */
export class Monitor {
  readonly reaper: Reaper;
  /** Called after each survey, before anything is spared or stopped. */
  readonly observers = new Set<() => void>();
  /** False while another supervisor has the lock, since that one may know of sessions that this one does not. */
  mayAct: () => boolean = (): boolean => true;
  readonly #enforcer: Enforcer;
  readonly #pace = new Pace();
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Number.POSITIVE_INFINITY;
  #poked = false;
  #agentsCheckedAt = 0;
  #housekeptAt = performance.now();
  #strays = new Set<string>();
  #lastFault = '';

  constructor(
    private readonly registry: Registry,
    private readonly totalMemory: () => number,
  ) {
    this.reaper = new Reaper(registry);
    this.#enforcer = new Enforcer(registry, this.reaper);
    registry.poke = (delayMs: number = POKE_DELAY_MS): void => {
      this.#poked = true;
      this.#schedule(delayMs);
    };
    registry.listeners.add((session) => {
      if (session.record.state === 'ended') tendCalls(registry, this.reaper, session);
    });
  }

  /** One look, now. */
  look(): void {
    if (!this.mayAct()) {
      this.#schedule(IDLE_TICK_MS);
      return;
    }
    const { registry, reaper } = this;
    const began = performance.now();
    // Not the wall clock, or a runaway that starves the supervisor would also make it look less often.
    const cpuBefore = process.cpuUsage();
    const totalMemory = this.totalMemory();
    const all = (): Session[] => [...registry.sessions.values()];
    const ended = new Set(all().filter(agentHasEnded));
    this.#orderStops();
    const fresh = new Set([...reaper.beginning, ...ended]);
    const housekeeping = began - this.#housekeptAt > HOUSEKEEPING_MS;
    // A signal rests on what a process is now, not on what it was when first seen.
    for (const { verdicts } of fresh) for (const { process } of verdicts) registry.table.forget(process.pid);
    for (const session of all()) session.calls.refresh();
    const before = processes.pulse();
    registry.survey(housekeeping || fresh.size > 0);
    const still = !!before && before.lastPid === processes.pulse()?.lastPid;

    for (const observer of this.observers) observer();
    for (const session of all()) settleSpared(registry, session);
    for (const session of all()) advanceLife(registry, session, ended.has(session), totalMemory);
    const headroom = this.#enforcer.enforce(totalMemory);
    for (const session of all()) {
      tendProcesses(registry, session);
      tendCalls(registry, reaper, session);
    }
    this.#orderStops();
    reaper.advance(fresh, still);
    for (const session of all()) registry.save(session);
    if (housekeeping) this.housekeep();
    this.#poked = false;
    const { user, system } = process.cpuUsage(cpuBefore);
    this.#pace.looked(before, (user + system) / 1000, headroom);
    this.#schedule(reaper.busy ? POKE_DELAY_MS : this.#pace.pulseMs);
  }

  /** Clears what ended sessions left on disk, and reports processes whose record is lost. */
  housekeep(): void {
    const { registry } = this;
    this.#housekeptAt = performance.now();
    registry.groups?.sweep([...registry.sessions.values()].map(({ record }) => record));
    sweepAgentIndex(registry.options.state);
    const strays = new Set<string>();
    for (const verdict of registry.verdicts.values()) {
      if (verdict.role !== 'suspect' || verdict.process.tag?.session !== verdict.session) continue;
      // It may be another user's, or another state directory's.
      if (verdict.process.env.BERTH_STATE !== registry.options.state) continue;
      if (registry.verdicts.get(verdict.process.ppid)?.role === 'suspect') continue;
      strays.add(identityKey(verdict.process));
      if (!this.#strays.has(identityKey(verdict.process)))
        reportSuspect(registry, verdict.session, verdict.process, verdict.why);
    }
    this.#strays = strays;
  }

  #orderStops(): void {
    for (const session of this.registry.sessions.values()) {
      if (session.record.state === 'stopping') void this.reaper.stop({ session, reason: session.record.reason });
    }
  }

  #schedule(ms: number): void {
    const at = performance.now() + ms;
    if (at >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = at;
    this.#timer = setTimeout(() => this.#tick(), ms).unref();
  }

  #tick(): void {
    this.#timerAt = Number.POSITIVE_INFINITY;
    const sessions = [...this.registry.sessions.values()];
    if (sessions.length === 0 && !this.reaper.busy) return;
    const calls = sessions.some((session) => session.calls.all.size > 0 || session.record.state === 'handing-over');
    const tickMs = calls ? this.#pace.pulseMs : IDLE_TICK_MS;
    try {
      const stopping = this.reaper.busy || sessions.some(({ record }) => record.state === 'stopping');
      const wait = this.#pace.wait(processes.pulse(), { stopping, poked: this.#poked, calls });
      if (wait <= 0 || this.#anAgentEnded(sessions)) this.look();
      else this.#schedule(Math.min(tickMs, wait));
    } catch (error) {
      // One fault must not end the watch over every session.
      const message = `internal error: ${errorMessage(error)}`;
      if (message !== this.#lastFault) this.registry.log({ event: 'problem', message });
      this.#lastFault = message;
      this.#schedule(IDLE_TICK_MS);
    }
  }

  #anAgentEnded(sessions: Session[]): boolean {
    if (performance.now() - this.#agentsCheckedAt < AGENT_CHECK_MS) return false;
    this.#agentsCheckedAt = performance.now();
    return sessions.some(agentHasEnded);
  }
}
