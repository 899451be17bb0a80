import { brokerService } from './broker-service.js';
import { callService } from './call-service.js';
import { containerService } from './container-service.js';
import { envService } from './env-service.js';
import { hookService } from './hook-service.js';
import { keptService } from './kept-service.js';
import { launchService } from './launch-service.js';
import { launcherService } from './launcher-service.js';
import { limitsService } from './limits-service.js';
import { noCallsService } from './no-calls-service.js';
import { noteService } from './note-service.js';
import { reachService } from './reach-service.js';
import type { Context, Handlers, Service } from './service.js';
import { SessionPorts } from './session-ports.js';
import { sessionService } from './session-service.js';
import { standInService } from './stand-in-service.js';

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
    ...standInService(context).operations,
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
