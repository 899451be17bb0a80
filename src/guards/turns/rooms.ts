import { reserveOf, swapToSpare } from '../../engine/containment/memory-room.js';
import type { MachineMemory } from '../../system/types.js';
import type { Room } from './decide.js';
import type { SharingSession } from './ports.js';

/** The memory of one call, or of one session's helpers. */
export interface Share {
  key: string;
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
export function roomsOf(
  sessions: readonly SharingSession[],
  shares: readonly Share[],
  { total, machine }: { total: number; machine: MachineMemory | undefined },
): Room[] {
  const trees = [...new Map(sessions.map((session) => [session.tree, session])).values()];
  const all = sum(shares);
  const rooms = trees.map(({ tree, treeMemory, grouped }): Room => {
    return {
      scope: 'tree',
      tree,
      limit: treeMemory,
      isHard: grouped,
      ...CEILING,
      ...sum(shares.filter((one) => one.tree === tree)),
    };
  });
  rooms.push({ scope: 'total', limit: total, isHard: sessions.some(({ grouped }) => grouped), ...CEILING, ...all });
  if (machine) {
    const spare = { swap: swapToSpare(machine, all.used), reserve: reserveOf(machine) };
    rooms.push({ scope: 'machine', limit: all.used + machine.available, isHard: false, ...spare, ...all });
  }
  return rooms;
}
