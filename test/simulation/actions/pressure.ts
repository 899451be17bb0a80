// What the guards are for: commands that fill the memory, the disk or both, side by side. Containers run meanwhile.

import { noteStart } from '../../../src/supervisor/guarding/calls.js';
import type { Driver } from '../driver.js';
import { type Appetite, freeDisk, freeMemory, MIB, runLoads } from '../model/load.js';
import type { Process } from '../model/machine.js';
import { NEVER, type TrueCall } from '../model/truth.js';
import { hasEnded } from '../model/wants.js';
import type { World } from '../model/world.js';
import type { Supervisor } from '../supervisor.js';
import type { Request } from './action.js';
import { startCall } from './calls.js';

const MOST_RUN_MS = 4000;
/** The wait between two polls is what the guards ask for, within these bounds. */
const POLL_MS = { least: 2, most: 100, whileStopping: 20 };
/** The scheduler makes a pass this often while calls run, even if no guard asks for one. */
const ROUTINE_MS = 250;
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

/** Each helper announces its call, and is then the way by which the call can be paused. */
function announce({ parts, wiring: { guards, engine }, asking }: Supervisor, commands: readonly Process[]): void {
  const line = { isOpen: () => true, isAsking: () => false, guardPause() {} };
  for (const { session, number } of commands.map(({ truth }) => truth as TrueCall)) {
    const found = parts.store.get(session.id);
    const arrival = { command: { text: 'build' }, line, isAsking: asking.has(session.id) };
    if (found) noteStart(guards, engine, found, number, arrival);
  }
}

function isGrowing({ alive, load }: Process): boolean {
  return alive && [load.memory, load.disk].some(({ taken, wanted }) => taken < wanted);
}

/** Polls and passes as the scheduler does, until the commands have all that they want or have been stopped. */
async function watch(world: World, driver: Driver, commands: readonly Process[]): Promise<void> {
  const { machine } = world;
  // What a crashed supervisor had measured is lost, and a process that has changed hands starts its account anew.
  let wasWatched = (await driver.operate('announce calls', (supervisor) => announce(supervisor, commands))) === 'calm';
  let [waitMs, passedAt] = [POLL_MS.least, 0];
  for (const until = machine.now + MOST_RUN_MS; machine.now < until && commands.some(isGrowing); ) {
    runLoads(world, Math.max(POLL_MS.least, Math.round(waitMs)));
    const exhausted = (freeDisk(world) <= 0 && 'of disk') || (freeMemory(world) <= 0 && 'of memory');
    if (exhausted && wasWatched) world.violate('the machine ran out', exhausted);
    if (exhausted) return;
    const ending = await driver.operate('poll', (supervisor) => {
      const { enforcer } = supervisor.wiring.engine;
      const { isPassDue, pollInMs } = supervisor.poll();
      const mustPass = isPassDue || enforcer.busy || machine.now - passedAt >= ROUTINE_MS;
      if (mustPass) supervisor.pass(false);
      if (mustPass) passedAt = machine.now;
      // A pass may have found something that needs an earlier poll.
      const asked = mustPass ? supervisor.poll().pollInMs : pollInMs;
      waitMs = Math.min(asked, enforcer.busy ? POLL_MS.whileStopping : POLL_MS.most);
    });
    wasWatched &&= ending === 'calm';
  }
}

async function runHeavyCalls(world: World, driver: Driver): Promise<void> {
  const { random, machine } = world;
  const commands = Array.from({ length: 1 + random.below(3) }, () => startCommand(world) ?? []).flat();
  if (commands.length === 0) return;
  for (const command of commands) {
    command.load = { memory: appetite(world), disk: appetite(world), since: machine.now };
    world.files.push(command.load.disk);
    command.onTerm = random.pick(['exit', 'ignore']);
    command.busySince = machine.now;
    world.heavyCalls.add(command.truth);
    world.note('heavy call', `${command.pid} ${JSON.stringify(command.load)}`);
  }
  // This takes many passes, and the usual chances at each step would end nearly every command before it mattered.
  const { odds } = driver;
  driver.odds = { change: odds.change / 50, crash: odds.crash / 50 };
  await watch(world, driver, commands);
  driver.odds = odds;
  // Some stay, so that a pause or a stop is still under way when other things happen.
  for (const command of commands) if (random.chance(0.7)) world.exit(command);
  for (const command of commands) command.load = undefined;
  world.files.length = 0;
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
  { weight: 4, run: runHeavyCalls },
  { weight: 3, run: runContainer },
];
