// What the guards are for: commands that fill the memory, the disk or both, side by side. Containers run meanwhile.
import { noteStart } from '../../../src/supervisor/guarding/calls.js';
import type { Driver } from '../driver.js';
import { type Appetite, freeDisk, freeMemory, MIB, runLoads } from '../model/load.js';
import type { Process } from '../model/machine.js';
import { NEVER, type TrueCall } from '../model/truth.js';
import { hasEnded } from '../model/wants.js';
import type { World } from '../model/world.js';
import type { Request } from './action.js';
import { startCall } from './calls.js';

const TICK_MS = 25;
const MOST_TICKS = 200;
/** The scheduler makes a pass this often while calls run, even if no guard asks for one. */
const ROUTINE_TICKS = 10;
const DOCKER = { program: '/bin/docker', directory: '/', flags: [], composeFlags: [], env: { DOCKER_HOST: 'model' } };

function appetite({ random }: World): Appetite {
  // Three commands of the middle size fit together, and must all be left alone.
  return { speed: random.pick([0.5, 1]) * MIB, wanted: random.pick([0, 400 * MIB, NEVER]), taken: 0 };
}

/** The command of a new call, in a session that has not ended. */
function startCommand(world: World): Process | undefined {
  const command = startCall(world);
  return command && !hasEnded(world, command) ? command : undefined;
}

/** A helper announces its call, and is then the way by which the call can be paused. */
function announce(driver: Driver, { number, session }: TrueCall) {
  return driver.operate('announce a call', ({ parts, wiring: { guards, engine } }) => {
    const found = parts.store.get(session.id);
    const line = { isOpen: () => true, isAsking: () => false, guardPause() {} };
    if (!found) return;
    const isAsking = 'patience' in guards.fieldsFor(found);
    noteStart(guards, engine, found, number, { command: { text: 'build' }, line, isAsking });
  });
}

async function runHeavyCalls(world: World, driver: Driver): Promise<void> {
  const { random, machine } = world;
  const commands = Array.from({ length: 1 + random.below(3) }, () => startCommand(world) ?? []).flat();
  const endings = new Set();
  // These take many passes, and the usual chances at each step would end nearly every command before it mattered.
  const { odds } = driver;
  driver.odds = { change: odds.change / 50, crash: odds.crash / 50 };
  for (const command of commands) {
    command.load = { memory: appetite(world), disk: appetite(world), since: machine.now };
    command.onTerm = random.pick(['exit', 'ignore']);
    world.heavyCalls.add(command.truth);
    world.note('heavy call', `${command.pid} ${JSON.stringify(command.load)}`);
    command.busySince = machine.now;
    endings.add(await announce(driver, command.truth as TrueCall));
  }
  const isGrowing = ({ alive, load }: Process) =>
    alive && [load.memory, load.disk].some(({ taken, wanted }) => taken < wanted);
  for (let tick = 0; tick < MOST_TICKS && commands.some(isGrowing); tick++) {
    runLoads(world, TICK_MS);
    // What a crashed supervisor had measured is lost, and a process that has changed hands starts its account anew.
    const wasWatched = [...endings].every((ending) => ending === 'calm');
    const hasRunOut = Math.min(freeMemory(world), freeDisk(world)) <= 0;
    if (hasRunOut && wasWatched) world.violate('the machine ran out', freeDisk(world) <= 0 ? 'of disk' : 'of memory');
    if (hasRunOut) break;
    const ending = await driver.operate('tick', (supervisor) => {
      const { enforcer } = supervisor.wiring.engine;
      if (supervisor.poll() || enforcer.busy || tick % ROUTINE_TICKS === 0) supervisor.pass(false);
    });
    endings.add(ending);
  }
  driver.odds = odds;
  // Some stay, so that a pause or a stop is still under way when other things happen.
  for (const command of commands) if (random.chance(0.7)) world.exit(command);
  for (const command of commands) command.load = undefined;
}

/** `docker run`, through the stand-in that labels the container and leaves a note. */
async function runContainer(world: World): Promise<void> {
  const { machine, disk, random } = world;
  const client = startCommand(world);
  if (!client) return;
  const { session } = client.truth as TrueCall;
  const id = `container ${world.newNumber()}`;
  // A stand-in knows only its pid, so Berth waits for a later holder of that pid too, if that started soon enough.
  machine.retired.add(client.pid);
  disk.containerNotes.add({ ...DOCKER, session: session.id, pid: client.pid, at: machine.now, command: 'label' });
  const isAttached = random.chance(0.7);
  world.containers.push({ id, session, client, isAttached, isRunning: true, startedAt: machine.now });
  world.note('run a container', id);
  if (!isAttached) world.exit(client);
}

export const PRESSURE_REQUESTS: Request[] = [
  { weight: 6, run: runHeavyCalls },
  { weight: 3, run: runContainer },
];
