// `limits.call_time`: a deadline for a call that is no server. Time for which Berth has held the call does not count.
import { stopsContainersOnTerm } from '../../engine/container-clients.js';
import type { Action, Guard, Ruling } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import type { Turn } from '../turns/turn.js';

/** The serial numbers of the calls that were found to be servers. One that restarts must not be stopped in between. */
type Servers = ReadonlySet<number>;

function isServer({ diagnosis }: Snapshot, { processes }: Turn): boolean {
  // Whether the container of an attached client listens can't be seen from here.
  return processes.some(stopsContainersOnTerm) || diagnosis.mayServe(processes.map(({ pid }) => pid));
}

function judge(snapshot: Snapshot, before: Servers): Ruling<Servers> {
  const servers = new Set<number>();
  const actions: Action[] = [];
  let passInMs: number | undefined;
  for (const turn of snapshot.turns) {
    const { unit, serial, phase, ranMs } = turn;
    const limitMs = snapshot.settingsOf(unit.agent, unit.workspace).limits.call_time;
    if (limitMs === 'off' || unit.isEnding) continue;
    const leftMs = phase === 'waiting' ? limitMs : limitMs - ranMs;
    if (leftMs > 0) passInMs = Math.min(passInMs ?? leftMs, leftMs);
    else if (before.has(serial) || isServer(snapshot, turn)) servers.add(serial);
    else actions.push({ do: 'stop', unit, cause: { kind: 'time', limitMs } });
  }
  return { actions, state: servers, passInMs };
}

export const callTimeGuard: Guard<Servers> = { name: "the calls' time", initial: new Set(), judge };
