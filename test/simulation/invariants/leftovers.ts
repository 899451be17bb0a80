// The second half: what is checked once the machine is quiet and the supervisor has had time to finish.
import { bearsProof, markedOwner } from '../model/evidence.js';
import type { Process } from '../model/machine.js';
import { isDaemon, isOwed, sessionIn } from '../model/truth.js';
import { name, type World } from '../model/world.js';

/** A stop looks once more after a scan that found nothing. Only a cgroup holds what forks and exits through both. */
const HOPS_THAT_ESCAPE = 2;

function mustBeGone(world: World, one: Process): boolean {
  const { truth } = one;
  // A launcher waits for its own session, which may have been kept.
  if (one.role === 'launcher') return false;
  const isEnclosed = one.group?.capped && !isDaemon(truth);
  if (one.hops >= HOPS_THAT_ESCAPE && !isEnclosed) return false;
  if (!one.seen && !bearsProof(world, one)) return false;
  if (isDaemon(truth)) return truth.owed;
  if (truth.kind === 'call' && truth.owed && markedOwner(world, one)?.kind === 'call') return true;
  const session = sessionIn(truth);
  return !!session && isOwed(session);
}

export function checkLeftovers(world: World): void {
  const { machine, disk, sessions, daemons } = world;
  for (const one of machine.all) {
    if (mustBeGone(world, one)) world.violate('a provable leftover lives on', name(one));
  }
  for (const session of sessions) {
    if (isOwed(session) && disk.records.has(session.id)) world.violate('a record stayed', session.label);
  }
  for (const { owed, mark, label } of daemons)
    if (owed && disk.brokers.has(mark)) world.violate('a record stayed', label);
}
