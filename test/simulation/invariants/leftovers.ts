// The second half: what is checked once the machine is quiet and the supervisor has had time to finish.
import { ownerOfTag } from '../../../src/engine/marks.js';
import { bearsProof, markedOwner } from '../model/evidence.js';
import type { Process } from '../model/machine.js';
import { isDaemon, isOwed, sessionIn } from '../model/truth.js';
import { mayBeWanted } from '../model/wants.js';
import { name, type World } from '../model/world.js';
import { findProcess } from '../ports/source.js';

/** A stop looks once more after a scan that found nothing. Only a cgroup holds what forks and exits through both. */
const HOPS_THAT_ESCAPE = 2;

function isHeld(world: World, one: Process): boolean {
  const isEnclosed = one.group?.capped && !isDaemon(one.truth);
  if (one.hops >= HOPS_THAT_ESCAPE && !isEnclosed) return false;
  return one.seen || bearsProof(world, one);
}

function mustBeGone(world: World, one: Process): boolean {
  const { truth } = one;
  // A launcher waits for its own session, which may have been kept.
  if (one.role === 'launcher') return false;
  if (one.mustGo) return true;
  if (!isHeld(world, one)) return false;
  if (world.lingers && mayBeWanted(world, one, (client) => isHeld(world, client))) return false;
  if (isDaemon(truth)) return truth.owed;
  if (truth.kind === 'call' && truth.owed && markedOwner(world, one)?.kind === 'call') return true;
  const session = sessionIn(truth);
  return !!session && isOwed(session);
}

/** Only a mark holds what a process that stays will fork and leave between two passes. */
function checkKept(world: World): void {
  for (const [mark, text] of world.disk.kept) {
    const { process: first, stay } = JSON.parse(text);
    const found = findProcess(world, first);
    if (!found) world.violate('a record stayed', `that of the kept process ${first.pid}`);
    if (!found || stay.kind === 'spared' || stay.kind === 'kept' || world.marks === 'portable') continue;
    world.note('still stays', found);
    if (ownerOfTag(found.tag)?.mark !== Number(mark)) world.violate('what stays lacks its mark', name(found));
  }
}

export function checkLeftovers(world: World): void {
  checkKept(world);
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
