import { LOWEST_MARK, tagOf } from '../../../src/engine/marks.js';
import type { Driver } from '../driver.js';
import { allowStop, NEVER, type TrueDaemon } from '../model/truth.js';
import type { World } from '../model/world.js';
import type { Request } from './action.js';

export function newDaemon(world: World, kind: TrueDaemon['kind']): TrueDaemon {
  const mark = LOWEST_MARK + world.newNumber();
  const daemon = { kind, mark, label: `${kind} ${mark}`, stoppableAt: NEVER, owed: false };
  world.daemons.push(daemon);
  return daemon;
}

/** A broker waits at a gate until it has its marks and its record, so no crash can part them. */
async function start(world: World, driver: Driver): Promise<void> {
  await driver.operate('start a broker', (supervisor) => {
    const broker = newDaemon(world, 'broker');
    const { mark } = broker;
    const owner = { kind: 'broker', mark } as const;
    const leader = world.fork('fork', supervisor.process, {
      argv: ['broker'],
      role: 'leader',
      truth: broker,
      tag: world.marks === 'portable' ? undefined : tagOf(owner),
      group: world.marks === 'cgroups' ? { owner, capped: true } : undefined,
      onExit() {
        allowStop(broker, world.machine.now);
        broker.owed = true;
      },
    });
    leader.sid = leader.pid;
    const { pid, start: since } = leader;
    world.disk.brokers.set(mark, { mark, process: { pid, start: since }, since, stopping: false });
  });
}

async function stop(world: World): Promise<void> {
  const broker = world.random.pick(world.daemons.filter(({ mark }) => world.disk.brokers.has(mark)));
  const record = broker && world.disk.brokers.get(broker.mark);
  if (!record) return;
  world.note('stop a broker', broker.label);
  allowStop(broker, world.machine.now);
  broker.owed = true;
  record.stopping = true;
}

export const BROKER_REQUESTS: Request[] = [
  { weight: 1, run: start },
  { weight: 1, run: stop },
];
