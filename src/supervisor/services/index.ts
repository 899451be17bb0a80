import type { SupervisorParticipant } from '../participants.js';
import { SessionPorts } from '../session-ports.js';
import { brokerOperations } from './broker.js';
import { callOperations } from './call.js';
import { containerService } from './container.js';
import { envService } from './env.js';
import { hookOperations } from './hook.js';
import { keptOperations } from './kept.js';
import { launchService } from './launch.js';
import { launcherService } from './launcher.js';
import { limitsService } from './limits.js';
import { noCallsService } from './no-calls.js';
import { noteService } from './note.js';
import { reachOperations } from './reach.js';
import type { Context, Handlers } from './service.js';
import { sessionOperations } from './session.js';
import { standInOperations } from './stand-in.js';

/** The compiler checks that every operation has a handler. Those about the supervisor itself are in main.ts. */
export function createServices(context: Context): {
  services: SupervisorParticipant[];
  handlers: Omit<Handlers, `daemon.${string}`>;
} {
  const containers = containerService(context);
  const ports = new SessionPorts(context);
  const launches = launchService(context, containers, ports);
  const environments = envService(context);
  const limits = limitsService(context);
  const notes = noteService(context);
  const launchers = launcherService(context, { ...launches.operations, ...notes.operations });
  const handlers: Omit<Handlers, `daemon.${string}`> = {
    ...launches.operations,
    ...environments.operations,
    ...limits.operations,
    ...notes.operations,
    ...launchers.operations,
    ...keptOperations(context, containers, ports),
    ...sessionOperations(context, containers),
    ...hookOperations(context, () => handlers),
    ...standInOperations(context),
    ...brokerOperations(context),
    ...callOperations(context),
    ...reachOperations(context),
  };
  const services = [launchers, launches, environments, limits, containers, notes, noCallsService(context)];
  return { services, handlers };
}
