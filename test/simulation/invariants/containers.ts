// By default a container goes only if it was attached to a client, that client has gone, and its session has ended.
import { isOwed, stoppableSince } from '../model/truth.js';
import type { TrueContainer, World } from '../model/world.js';

export function checkContainerStop(world: World, { id, session, client, isAttached }: TrueContainer): void {
  const mayGo = isAttached && !client.alive && stoppableSince(session) <= world.machine.now;
  if (!mayGo) world.violate('a wanted container was stopped', id);
}

export function checkContainers(world: World): void {
  for (const { id, session, client, isAttached, isRunning } of world.containers) {
    if (isRunning && isAttached && !client.alive && isOwed(session)) world.violate('a container lives on', id);
  }
}
