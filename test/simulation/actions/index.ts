import type { MachineAction, Request } from './action.js';
import { BROKER_REQUESTS } from './brokers.js';
import { CALL_ACTIONS, CALL_REQUESTS } from './calls.js';
import { PROBE_REQUESTS } from './probes.js';
import { PROCESS_ACTIONS } from './processes.js';
import { SESSION_ACTIONS, SESSION_REQUESTS } from './sessions.js';
import { SPARING_ACTIONS, SPARING_REQUESTS } from './sparing.js';

export const MACHINE_ACTIONS: MachineAction[] = [
  ...PROCESS_ACTIONS,
  ...SESSION_ACTIONS,
  ...CALL_ACTIONS,
  ...SPARING_ACTIONS,
];

export const REQUESTS: Request[] = [
  ...SESSION_REQUESTS,
  ...CALL_REQUESTS,
  ...SPARING_REQUESTS,
  ...BROKER_REQUESTS,
  ...PROBE_REQUESTS,
];
