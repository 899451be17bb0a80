// The machine's memory and disk, and the commands that fill them. The rules are written from the docs.
import type { Process } from './machine.js';
import { allowStop, NEVER } from './truth.js';
import { GRACE_MS, name, type World } from './world.js';

export const MIB = 1024 ** 2;
export const MEMORY = { total: 2560 * MIB, others: 1024 * MIB, reserve: 128 * MIB };
export const DISK = { total: 20_480 * MIB, free: 1536 * MIB, reserve: 256 * MIB };

/** What a command takes in each millisecond, how much it wants in the end, and how much it has. All are in bytes. */
export interface Appetite {
  speed: number;
  wanted: number;
  taken: number;
}

export interface Load {
  memory: Appetite;
  /** It writes one file, which outlasts it. */
  disk: Appetite;
  since: number;
}

export function freeMemory({ machine }: World): number {
  return machine.all.reduce((free, { load }) => free - (load?.memory.taken ?? 0), MEMORY.total - MEMORY.others);
}

export function freeDisk({ files }: World): number {
  return files.reduce((free, { taken }) => free - taken, DISK.free);
}

/** A command may be stopped only once the last reserve is reached of something that it has been taking. */
function isAtStake(world: World, { load }: Process): boolean {
  const fillsMemory = !!load?.memory.taken && freeMemory(world) < MEMORY.reserve;
  return fillsMemory || (!!load?.disk.taken && freeDisk(world) < DISK.reserve);
}

/** Lets time pass, in which every command that is not paused takes more. */
export function runLoads(world: World, ms: number): void {
  const { machine } = world;
  machine.now += ms;
  const loaded = machine.all.filter(({ load }) => load);
  for (const { load } of loaded.filter(({ stopped }) => !stopped)) {
    for (const one of [load.memory, load.disk]) one.taken = Math.min(one.wanted, one.taken + one.speed * ms);
  }
  // A runaway that goes on after TERM gets KILL at once.
  for (const one of loaded) if (isAtStake(world, one)) allowStop(one.truth, machine.now - GRACE_MS);
}

/** A pause must end, even if the supervisor that began it has crashed. */
export function checkPauses(world: World): void {
  const paused = world.machine.all.find(({ stopped, truth }) => stopped && truth.stoppableAt === NEVER);
  if (paused) world.violate('a pause never ended', name(paused));
}
