// What makes a process wanted: servers and their clients, pipes, and what hooks start.
import type { Driver } from '../driver.js';
import type { Process } from '../model/machine.js';
import { sessionIn } from '../model/truth.js';
import { ORIGIN } from '../model/wants.js';
import type { World } from '../model/world.js';
import { findProcess } from '../ports/source.js';
import type { MachineAction, Request } from './action.js';

const isWorker = ({ role, truth }: Process) => role === 'plain' && !!sessionIn(truth);

/** The hook or MCP server exits or stays, and what it started goes on. */
function startHookOrServer(world: World): void {
  const agent = world.hasRoom ? world.pickProcess(({ role }) => role === 'agent') : undefined;
  if (!agent) return;
  const origin = world.random.pick(['start-hook', 'later-hook', 'mcp']);
  const child = world.fork(origin, agent, { env: { ...agent.env, [ORIGIN]: origin } });
  child.standing.hookRanAt = world.machine.now;
  world.fork('fork', child);
  if (world.random.chance(0.5)) world.exit(child);
}

/** As `server | tee log &` does. Once the shell has gone, only the pipe ties the two. */
async function startPipeline(world: World): Promise<void> {
  const shell = world.hasRoom ? world.pickProcess(isWorker) : undefined;
  if (!shell) return;
  const reader = world.fork('pipeline', shell);
  world.fork('fork', shell, { pipesTo: reader, clients: [] });
  world.exit(shell);
}

async function listen(world: World): Promise<void> {
  const server = world.pickProcess((one) => isWorker(one) && !one.clients);
  if (!server) return;
  server.clients = [];
  world.note('listen', server);
}

async function connect(world: World): Promise<void> {
  const server = world.pickProcess(({ clients }) => !!clients);
  if (!server) return;
  const isServerToo = (one: Process) => !!one.clients && one !== server;
  const client = world.random.chance(0.3)
    ? world.shell
    : world.pickProcess(world.random.chance(0.5) ? isServerToo : isWorker);
  if (!client) return;
  server.clients?.push(client);
  world.note('connect', `${client.pid} to ${server.pid}`);
  if (!client.clients || world.random.chance(0.5)) return;
  client.clients.push(server);
  world.note('connect both ways');
}

function compute(world: World): void {
  const worker = world.pickProcess((one) => isWorker(one) && one.busySince === undefined);
  if (!worker) return;
  worker.busySince = world.machine.now;
  world.note('compute', worker);
}

function hangUp(world: World): void {
  const server = world.pickProcess(({ clients }) => !!clients?.length);
  if (server) world.note('hang up', `${server.clients?.shift()?.pid} from ${server.pid}`);
}

export function hangUpOutsiders(world: World): void {
  for (const one of world.machine.all) one.clients &&= one.clients.filter((client) => client !== world.shell);
}

async function stop(world: World, driver: Driver): Promise<void> {
  if (world.disk.kept.size === 0) return;
  await driver.operate('berth stop of what stays', ({ parts: { kept, engine } }) => {
    engine.passNow();
    const entry = world.random.pick(kept.all);
    const first = entry && findProcess(world, entry.record.process);
    if (!first) return;
    for (const member of entry.family) {
      const session = sessionIn((findProcess(world, member) ?? first).truth);
      if (session) session.stoppedOnRequest = true;
    }
    void kept.engine.enforcer.stop(kept.stopAction(entry, { kind: 'requested' }));
    first.mustGo = true;
  });
}

export const WANT_ACTIONS: MachineAction[] = [
  { weight: 4, run: startHookOrServer },
  { weight: 2, run: hangUp },
  { weight: 4, run: compute },
];

/** These are no requests, but like requests they happen only between operations, so that no want begins within one. */
export const WANT_REQUESTS: Request[] = [
  { weight: 2, run: startPipeline },
  { weight: 5, run: listen },
  { weight: 8, run: connect },
  { weight: 3, run: stop },
];
