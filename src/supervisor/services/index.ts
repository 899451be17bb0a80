import { SessionPorts } from '../session-ports.js';
import { brokerService } from './broker.js';
import { callService } from './call.js';
import { containerService } from './container.js';
import { envService } from './env.js';
import { hookService } from './hook.js';
import { keptService } from './kept.js';
import { launchService } from './launch.js';
import { launcherService } from './launcher.js';
import { limitsService } from './limits.js';
import { noCallsService } from './no-calls.js';
import { noteService } from './note.js';
import { reachService } from './reach.js';
import type { Context, Handlers, Service } from './service.js';
import { sessionService } from './session.js';
import { standInOperations } from './stand-in.js';

/** The compiler checks that every operation has a handler. Those about the supervisor itself are in main.ts. */
export function createServices(context: Context): {
  services: Service[];
  handlers: Omit<Handlers, `daemon.${string}`>;
} {
  const containers = containerService(context);
  const ports = new SessionPorts(context);
  const kept = keptService(context, containers, ports);
  const sessions = sessionService(context, containers);
  const launches = launchService(context, containers, ports);
  const environments = envService(context);
  const brokers = brokerService(context);
  const calls = callService(context);
  const limits = limitsService(context);
  const notes = noteService(context);
  const launchers = launcherService(context, { ...launches.operations, ...notes.operations });
  const handlers: Omit<Handlers, `daemon.${string}`> = {
    ...kept.operations,
    ...sessions.operations,
    ...launches.operations,
    ...launchers.operations,
    ...hookService(context, () => handlers).operations,
    ...standInOperations(context),
    ...notes.operations,
    ...environments.operations,
    ...brokers.operations,
    ...calls.operations,
    ...reachService(context).operations,
    ...limits.operations,
  };
  return {
    services: [
      launchers,
      kept,
      sessions,
      launches,
      environments,
      brokers,
      calls,
      limits,
      containers,
      notes,
      noCallsService(context),
    ],
    handlers,
  };
}
