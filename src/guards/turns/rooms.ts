import { reserveOf, roomOf, swapToSpare } from '../../engine/containment/memory-room.js';
import type { RecordView } from '../../sessions/session.js';
import type { Glance } from '../snapshot.js';
import type { Room } from './decide.js';

/** The memory of one unit. */
export interface Share {
  tree: string;
  memory: number;
  /** It is being stopped, or is over its own cap and is about to be. */
  isLeaving: boolean;
}

export const CEILING: Pick<Room, 'swap' | 'reserve'> = { swap: 0, reserve: 0 };

function sum(shares: readonly Share[]): Pick<Room, 'used' | 'leaving'> {
  const add = (some: readonly Share[]): number => some.reduce((total, { memory }) => total + memory, 0);
  return { used: add(shares), leaving: add(shares.filter(({ isLeaving }) => isLeaving)) };
}

/** The rooms that these sessions' calls are in, the innermost first. */
export function roomsOf(glance: Glance, sessions: readonly RecordView[], shares: readonly Share[]): Room[] {
  const { totalMemory, machine } = glance;
  const trees = [...new Map(sessions.map((session) => [session.tree, session])).values()];
  const all = sum(shares);
  const rooms = trees.map(({ tree, caps, grouped }): Room => {
    const own = sum(shares.filter((one) => one.tree === tree));
    return { scope: 'tree', tree, limit: caps.treeMemory, isHard: grouped, ...CEILING, ...own };
  });
  const isHard = sessions.some(({ grouped }) => grouped);
  rooms.push({ scope: 'total', limit: totalMemory, isHard, ...CEILING, ...all });
  if (machine) {
    const spare = { swap: swapToSpare(machine, all.used), reserve: reserveOf(machine) };
    rooms.push({ scope: 'machine', limit: all.used + machine.available, isHard: false, ...spare, ...all });
  }
  return rooms;
}

/** The most that a session's calls could have, if they had it to themselves. `held` is what all commands hold now. */
export function capacityFor({ totalMemory, machine }: Glance, { caps }: RecordView, held: number): number {
  return Math.min(caps.treeMemory, totalMemory, machine ? held + roomOf(machine, held) : caps.treeMemory);
}
