import { brokerService } from './broker-service.js';
import { envService } from './env-service.js';
import { launchService } from './launch-service.js';
import type { Context, Service } from './service.js';
import { sessionService } from './session-service.js';

export const SERVICES: readonly ((context: Context) => Service)[] = [
  sessionService,
  launchService,
  envService,
  brokerService,
];
