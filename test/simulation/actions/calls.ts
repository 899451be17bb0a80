// Calls, as their wrappers mark and report them.

import { LIMIT_GRACE_MS } from '../../../src/engine/enforcer.js';
import { tagOf } from '../../../src/engine/marks.js';
import { sessionOwner } from '../../../src/engine/owner.js';
import { stopOnRequest } from '../../../src/sessions/stops.js';
import type { Driver } from '../driver.js';
import type { Process } from '../model/machine.js';
import { allowStop, NEVER, type TrueCall } from '../model/truth.js';
import { GRACE_MS, type World } from '../model/world.js';
import type { MachineAction, Request } from './action.js';

/** Returns the call's command, if a call could start. */
export function startCall(world: World): Process | undefined {
  const { disk, machine, marks } = world;
  const agent = world.pickProcess(({ role }) => role === 'agent');
  const session = agent?.truth;
  if (!agent || session?.kind !== 'session' || !disk.resources.files.has(session.id) || !world.hasRoom)
    return undefined;
  const { id } = session;
  const number = ++session.calls;
  const call: TrueCall = { kind: 'call', session, number, label: `${id}.${number}`, stoppableAt: NEVER, owed: false };
  const owner = sessionOwner(id, number);
  const wrapper = world.fork('call', agent, {
    argv: ['wrapper'],
    role: 'wrapper',
    truth: call,
    env: { ...agent.env, BERTH_SESSION: id, BERTH_CALL: String(number) },
    tag: marks === 'portable' ? undefined : tagOf(owner),
    group: disk.records.get(id)?.includes('"grouped":true') ? { owner, capped: true } : agent.group,
  });
  disk.appendToCall(id, number, `start ${wrapper.pid}`, machine.now);
  const onExit = () => {
    if (wrapper.alive) disk.appendToCall(id, number, 'end 0', machine.now);
    if (wrapper.alive) call.returnedAt = machine.now;
    world.exit(wrapper);
  };
  const command = world.fork('fork', wrapper, { onExit });
  if (world.random.chance(0.5)) world.fork('fork', command, { onTerm: world.random.pick(['exit', 'ignore']) });
  return command;
}

/** The agent stops a call. A wrapper that gets TERM says so in its file, and one that gets KILL can't. */
function interruptCall(world: World): void {
  const wrapper = world.pickProcess(({ role }) => role === 'wrapper');
  const call = wrapper?.truth;
  if (!wrapper || call?.kind !== 'call') return;
  world.note('interrupt', wrapper);
  allowStop(call, world.machine.now);
  call.owed = world.random.chance(0.5);
  if (call.owed) world.disk.appendToCall(call.session.id, call.number, 'end 143 stopped', world.machine.now);
  world.exit(wrapper);
}

/** A cap's stop begins within the pass that finds the breach, on a reading that is only completed and not made anew. */
async function passCap(world: World, driver: Driver, call: TrueCall): Promise<void> {
  // Its grace period is the shorter one.
  allowStop(call, world.machine.now - GRACE_MS + LIMIT_GRACE_MS);
  world.runaway = call;
  await driver.operate('a call passes its cap', (supervisor) => {
    supervisor.pass(false);
    const owner = sessionOwner(call.session.id, call.number);
    if (call.owed || !supervisor.parts.engine.enforcer.isStopping(owner)) return;
    supervisor.promises.push({ owner, truth: call });
    call.owed = true;
  });
  world.runaway = undefined;
}

async function stop(world: World, driver: Driver): Promise<void> {
  const call = world.pickProcess(({ truth }) => truth.kind === 'call')?.truth;
  if (call?.kind !== 'call') return;
  if (world.hasCaps) return passCap(world, driver, call);
  allowStop(call, world.machine.now);
  await driver.operate('berth stop of a call', async ({ parts, promises }) => {
    parts.engine.passNow();
    const session = parts.store.get(call.session.id);
    if (!session?.calls.all.has(call.number)) return;
    void stopOnRequest(parts, session, { call: call.number });
    if (!call.owed) promises.push({ owner: sessionOwner(call.session.id, call.number), truth: call });
    call.owed = true;
  });
}

export const CALL_ACTIONS: MachineAction[] = [
  { weight: 8, run: startCall },
  { weight: 1, run: interruptCall },
];

export const CALL_REQUESTS: Request[] = [{ weight: 1, run: stop }];
