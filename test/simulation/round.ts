import { log } from '../../src/base/log/events.js';
import { LATE_START_MS } from '../../src/containers/fate.js';
import { eventsOf } from './actions/index.js';
import { finishProbes } from './actions/probes.js';
import { endLaunchers } from './actions/sessions.js';
import { hangUpOutsiders } from './actions/wants.js';
import { Driver } from './driver.js';
import { checkContainers } from './invariants/containers.js';
import { checkLeftovers } from './invariants/leftovers.js';
import { checkPauses } from './model/load.js';
import { FINISH_MS, LINGER_MS } from './model/wants.js';
import { World } from './model/world.js';

const EVENTS = 160;
const PAUSES_MS = [0, 15, 15, 15, 100, 400, 1100];
const SETTLING_PAUSE_MS = 600;
/** Enough for nested stops that each wait for a wrapper to the end of their patience. */
const MOST_SETTLING_PASSES = 200;
const IDLE_PASSES = 3;
const DAY_MS = 24 * 3600_000;

export interface Failure {
  seed: number;
  marks: string;
  violation: string;
  history: string[];
}

async function playEvent(world: World, driver: Driver): Promise<void> {
  const { random, machine } = world;
  const roll = random.next();
  const { actions, requests } = eventsOf(world);
  if (roll < (world.lingers ? 0.5 : 0.65)) random.pickWeighted(actions).run(world);
  else if (roll < 0.82) await random.pickWeighted(requests).run(world, driver);
  else {
    machine.now += random.pick(PAUSES_MS);
    await driver.pass(random.chance(0.3));
  }
}

/** Runs passes until the supervisor has nothing left to do, and then looks at what is left. */
async function settle(world: World, driver: Driver): Promise<void> {
  driver.odds = { change: 0, crash: 0 };
  await finishProbes(world, driver);
  const isReleasing = () => [...world.disk.records.values()].some((text) => /"state":"(stopping|ended)"/.test(text));
  // Whatever is going to go must begin to within these periods of the last stop, which may have taken its client.
  const idlePasses =
    IDLE_PASSES +
    (world.lingers ? (FINISH_MS + LINGER_MS) / SETTLING_PAUSE_MS : 0) +
    (world.isPressed ? LATE_START_MS / SETTLING_PAUSE_MS : 0);
  for (let passes = 0, idle = 0; idle < idlePasses; passes++) {
    if (passes === MOST_SETTLING_PASSES) return world.violate('a stop never ended', `after ${passes} passes`);
    // A server that somebody has come back to stays for a day.
    world.machine.now += world.lingers && idle === 1 ? DAY_MS : SETTLING_PAUSE_MS;
    await driver.pass(false);
    endLaunchers(world, 0);
    idle = driver.isIdle && !isReleasing() ? idle + 1 : 0;
  }
  checkLeftovers(world);
  checkPauses(world);
  checkContainers(world);
}

/** One machine's life: random events, then quiet, then the end of every agent that is left. */
async function playRound(world: World): Promise<void> {
  const driver = new Driver(world);
  log.listener = ({ event, kind, scope }) => {
    if (event === 'capped' || event === 'paused') world.note([event, kind, scope].filter(Boolean).join(' '));
  };
  for (let event = 0; event < EVENTS && !world.violation; event++) await playEvent(world, driver);
  await settle(world, driver);
  for (const { agent } of world.sessions) if (agent) world.exit(agent);
  await settle(world, driver);
  if (!world.lingers) return;
  hangUpOutsiders(world);
  for (const one of world.machine.all) if (one.busySince !== undefined) world.exit(one);
  await settle(world, driver);
}

/** Plays one round for every `stride`th seed from `seed` on, until there have been this many sessions or an invariant breaks. */
export async function simulate(sessions: number, seed: number, stride = 1) {
  const counts: Record<string, number> = { sessions: 0 };
  for (; counts.sessions < sessions; seed += stride) {
    const world = new World(seed, counts);
    await playRound(world).catch((error) => world.violate('the engine threw', error.stack));
    counts.sessions += world.sessions.length;
    const { marks, violation, history } = world;
    if (violation) return { counts, failure: { seed, marks, violation, history } satisfies Failure };
  }
  return { counts };
}
