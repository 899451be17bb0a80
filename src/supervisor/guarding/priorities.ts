import type { ProcessInfo } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { Action } from '../../guards/guard.js';
import type { Snapshot } from '../../guards/snapshot.js';
import type { SessionControl } from '../../sessions/parts.js';
import { isOwnHelper } from '../../system/anchor.js';
import { identityKey, sameProcess } from '../../system/processes.js';

/** About a ninth of the usual weight. A lower one would starve a call for as long as the user's own build runs. */
const NICE = 10;
/** Linux takes one change of a session's nice value in a tenth of a second, from all programs together. */
const RETRY_MS = 120;

/**
 * Makes calls give way. Which lever counts depends on how the kernel shares out the CPU: among cgroups if their `cpu`
 * controller is on, else among kernel sessions if it groups by those, and only then among processes.
 */
export class Priorities {
  /** The identity keys of the processes that have been given a nice value. */
  #lowered = new Set<string>();
  /** The kernel sessions that have been, by their id. It is absent until those of an earlier supervisor are found. */
  #sessions: Set<number> | undefined;

  constructor(private readonly parts: SessionControl) {}

  /** Undoes what a pass no longer asks for. Returns how soon it needs another pass, if it does. */
  apply(snapshot: Snapshot, actions: readonly Action[]): number | undefined {
    const yields = actions.filter((action) => action.do === 'yield');
    this.parts.containment.weighCalls?.(yields.length > 0);
    if (this.#sessions?.size === 0 && yields.length === 0) return undefined;
    const lowered = new Set<string>();
    for (const one of yields.flatMap(({ forGood }) => forGood)) {
      if (!this.#lowered.has(identityKey(one))) this.#lower(one);
      lowered.add(identityKey(one));
    }
    this.#lowered = lowered;
    const units = yields.map(({ unit }) => unit);
    return this.#weighSessions(snapshot, units) ? undefined : RETRY_MS;
  }

  #lower(one: ProcessInfo): void {
    const { source } = this.parts.engine;
    if (!isOwnHelper(one.argv) && sameProcess(source.stat(one.pid), one)) source.raiseNice(one.pid, NICE);
  }

  /** False if the kernel has put off a change. */
  #weighSessions({ table, units: all }: Snapshot, yielding: readonly Unit[]): boolean {
    const { sessionNice } = this.parts.engine.source;
    const sessionsOf = (units: readonly Unit[]): Map<number, number> => {
      const inside = new Set(
        units.flatMap(({ wrapper, processes }) => [wrapper?.pid, ...processes.map(({ pid }) => pid)]),
      );
      const sessions = new Map(units.flatMap(({ processes }) => processes.map(({ sid, pid }) => [sid, pid])));
      // The agent, the user's shell or a kept process may be in the same one. Session 0 began outside this namespace.
      for (const { pid, sid } of table.values()) if (!inside.has(pid) || sid === 0) sessions.delete(sid);
      return sessions;
    };
    this.#sessions ??= new Set(
      [...sessionsOf(all)].flatMap(([sid, pid]) => (sessionNice?.read(pid) === NICE ? sid : [])),
    );
    if (!sessionNice) return true;
    const wanted = sessionsOf(yielding);
    for (const sid of [...this.#sessions].filter((one) => !wanted.has(one))) {
      const member = [...table.values()].find((one) => one.sid === sid);
      if (member && sessionNice.read(member.pid) === NICE && !sessionNice.write(member.pid, 0)) return false;
      this.#sessions.delete(sid);
    }
    for (const [sid, pid] of [...wanted].filter(([one]) => !this.#sessions?.has(one))) {
      // A value that somebody else has set stays.
      if (sessionNice.read(pid) === 0 && !sessionNice.write(pid, NICE)) return false;
      this.#sessions.add(sid);
    }
    return true;
  }
}
