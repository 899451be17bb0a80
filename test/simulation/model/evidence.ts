// What the machine shows of the truth. These rules are written from the docs, and share no code with the judge.

import { PROBE_ID_VARIABLE } from '../../../src/daemons/probes.js';
import { ownerOfTag } from '../../../src/engine/marks.js';
import { type Owner, sessionOwner } from '../../../src/engine/owner.js';
import { INIT_PID, type Process } from './machine.js';
import { isDaemon, sessionIn, UNDECIDABLE } from './truth.js';
import type { World } from './world.js';

/** The owner that a process's own marks name, rightly or wrongly. */
export function markedOwner({ marks }: World, { tag, group, env }: Process): Owner | undefined {
  const named = ownerOfTag(tag) ?? group?.owner;
  if (named || marks !== 'portable' || !env.BERTH_SESSION) return named;
  return sessionOwner(env.BERTH_SESSION, Number(env.BERTH_CALL) || undefined);
}

/** Whether the process itself shows whose it is, with no help from its parent. */
export function bearsProof(world: World, one: Process): boolean {
  const { truth } = one;
  if (one.role === 'agent' || one.role === 'leader') return true;
  if (truth.kind === 'probe') return !!one.env[PROBE_ID_VARIABLE];
  if (truth.kind === 'broker') return ownerOfTag(one.tag)?.kind === 'broker';
  const session = sessionIn(truth);
  const named = markedOwner(world, one);
  if (session && named?.kind === 'kept' && named.mark !== undefined) return true;
  if (!session || !named || !('session' in named) || named.session !== session.id) return false;
  return world.marks !== 'portable' || (one.ppid === INIT_PID && !session.hasFreed);
}

function ownerAsAWhole({ truth }: Process) {
  return sessionIn(truth) ?? truth;
}

export function isProvable(world: World, one: Process): boolean {
  if (one.seen || bearsProof(world, one)) return true;
  // A tag or a group that names somebody else outweighs ancestry.
  if (world.marks !== 'portable' && markedOwner(world, one)) return false;
  const parent = world.machine.processes.get(one.ppid);
  return !!parent && ownerAsAWhole(parent) === ownerAsAWhole(one) && isProvable(world, parent);
}

/** Called after a pass that read every process while none changed. What it could tell then, Berth must remember. */
export function noteSeen(world: World): void {
  for (const one of world.machine.all) {
    one.hops = 0;
    // A probe has no claim until its stop is ordered.
    if (one.truth.kind !== 'probe') one.seen ||= one.truth.kind === 'foreign' || isProvable(world, one);
  }
}

function looksLikeAnothers(world: World, one: Process, parentDoes: boolean): boolean {
  if (one.shield === 'name' || one.role === 'agent') return false;
  const named = markedOwner(world, one);
  // Berth takes no mark off what it spares of a broker or a probe, so only a living parent protects that.
  if (named?.kind === 'broker' || named?.kind === 'probe' || one.env[PROBE_ID_VARIABLE]) return !isDaemon(one.truth);
  if (!named) return parentDoes;
  if (named.kind === 'kept' || one.seen || one.shield) return false;
  return named.session !== sessionIn(one.truth)?.id;
}

/** An orphan that Berth never saw with its parent has only its marks, which may be inherited or copied ones. */
export function noteOrphaned(world: World, orphan: Process, belowUndecidable = false): void {
  if (!looksLikeAnothers(world, orphan, belowUndecidable)) return;
  const children = world.machine.childrenOf(orphan);
  orphan.truth = UNDECIDABLE;
  for (const child of children) noteOrphaned(world, child, true);
}
