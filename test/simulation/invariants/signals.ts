// The first half: what is checked at each signal.
import type { Process } from '../model/machine.js';
import { stoppableSince } from '../model/truth.js';
import { mustStay } from '../model/wants.js';
import { GRACE_MS, name, type World } from '../model/world.js';

export function checkSignal(world: World, target: Process, signal: string): void {
  const { now } = world.machine;
  // A heavy call may be paused, with all that it runs, and the pause must then be ended.
  const isHeavy = world.heavyCalls.has(target.truth);
  if ((signal === 'SIGSTOP' || signal === 'SIGCONT') && isHeavy) return;
  // No supervisor can know of a change that came after its last read and before its signal.
  const former = target.was?.operation === world.operation ? target.was?.truth : undefined;
  const since = Math.min(stoppableSince(target.truth), stoppableSince(former ?? target.truth));
  const detail = `${signal} to ${name(target)}`;
  if (since > now) world.violate('a foreign process was signalled', detail);
  if (mustStay(world, target)) world.violate('a wanted process was signalled', detail);
  // A probe's shell is killed at once, so that it runs no exit hooks.
  const isProbesShell = target.truth.kind === 'probe' && target.role === 'leader';
  if (signal === 'SIGKILL' && now < since + GRACE_MS && !isProbesShell) {
    world.violate('KILL came within the grace period', detail);
  }
}
