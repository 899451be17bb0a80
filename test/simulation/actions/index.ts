import type { World } from '../model/world.js';
import type { MachineAction, Request } from './action.js';
import { BROKER_REQUESTS } from './brokers.js';
import { CALL_ACTIONS, CALL_REQUESTS, startCall } from './calls.js';
import { PRESSURE_REQUESTS } from './pressure.js';
import { PROBE_REQUESTS } from './probes.js';
import { MARK_KEEPING_ACTIONS, PROCESS_ACTIONS } from './processes.js';
import { SESSION_ACTIONS, SESSION_REQUESTS } from './sessions.js';
import { SPARING_ACTIONS, SPARING_REQUESTS } from './sparing.js';
import { WANT_ACTIONS, WANT_REQUESTS } from './wants.js';

const MACHINE_ACTIONS: MachineAction[] = [...PROCESS_ACTIONS, ...SESSION_ACTIONS, ...CALL_ACTIONS, ...SPARING_ACTIONS];

const REQUESTS: Request[] = [
  ...SESSION_REQUESTS,
  ...CALL_REQUESTS,
  ...SPARING_REQUESTS,
  ...BROKER_REQUESTS,
  ...PROBE_REQUESTS,
];

const OWNERSHIP = { actions: MACHINE_ACTIONS, requests: REQUESTS };
const LINGERING = {
  actions: [...MARK_KEEPING_ACTIONS, ...SESSION_ACTIONS, { weight: 8, run: startCall }, ...WANT_ACTIONS],
  requests: [...SESSION_REQUESTS, ...WANT_REQUESTS],
};
const PRESSURE = {
  actions: [...MARK_KEEPING_ACTIONS, ...SESSION_ACTIONS, ...CALL_ACTIONS],
  requests: [...SESSION_REQUESTS, ...CALL_REQUESTS, ...PRESSURE_REQUESTS],
};

/** What can happen in this round. */
export function eventsOf({ lingers, isPressed }: World): { actions: MachineAction[]; requests: Request[] } {
  if (isPressed) return PRESSURE;
  return lingers ? LINGERING : OWNERSHIP;
}
