// Rule 1 as an invariant: Berth acts only when leaving the work alone would end worse.
import { Random } from '../../../simulation/model/random.js';
import { isHeld, MIB, type ModelCall, type Plan, TOTAL, World } from './world.js';

const MAX_WAIT_MS = 300_000;
const isGrowing = ({ state, workedMs, plan }: ModelCall, sinceMs = 0) =>
  state === 'started' && workedMs - sinceMs <= plan.workMs / 2;

/** Up to four commands that together need this much, and that take from 2 to 40 s. */
function plansOf(random: Random, need: number): Plan[] {
  const weights = Array.from({ length: 1 + random.below(4) }, () => 0.05 + random.next());
  const whole = weights.reduce((total, weight) => total + weight, 0);
  return weights.map((weight) => ({
    peak: (need * weight) / whole,
    workMs: 2000 + 200 * random.below(190),
    isKnown: random.chance(0.3),
  }));
}

function play(world: World, random: Random, plans: Plan[], check: () => string | false): string | undefined {
  const [waiting, gap] = [[...plans], random.pick([1, 0.2, 0.02])];
  while (waiting.length > 0 || world.sessions.length > 0) {
    if (waiting.length > 0 && random.chance(gap)) world.open([waiting.splice(0, 1)]);
    const violation = world.step() && check();
    if (violation) return violation;
  }
  return undefined;
}

const wasStopped = (world: World) => world.all.filter(({ state }) => state === 'stopped');

/** Work that needs at most 80% of the free memory is never stopped or queued, and is paused only in a race. */
function workThatFits(random: Random): string | undefined {
  const others = 0.8 * random.next() * TOTAL;
  const world = new World(MAX_WAIT_MS, () => others);
  return play(world, random, plansOf(random, random.pick([0.8, 0.8, 0.5]) * (TOTAL - others)), () => {
    if (wasStopped(world).length > 0) return 'work that fits was stopped';
    if (world.live.some(({ state }) => state === 'asking')) return 'work that fits had to wait';
    // A call is known to have stopped growing only some seconds later.
    const hasRival = world.live.some((call) => !isHeld(call) && isGrowing(call, 5500));
    return world.live.some(isHeld) && !hasRival && 'work that fits was paused outside a race';
  });
}

/** The user's programs take all that the commands have left. */
function usersShortage(random: Random): string | undefined {
  const [peak, speed] = [(0.1 + 0.6 * random.next()) * TOTAL, (0.02 + random.next()) * MIB];
  const world = new World(MAX_WAIT_MS, (now) => Math.min(TOTAL - peak, Math.max(0, now - 61_000) * speed));
  world.open([[{ peak, workMs: 120_000, isKnown: false }]]);
  return play(world, random, [], () => wasStopped(world).length > 0 && "the user's own shortage stopped a command");
}

/** The runaway is stopped before the memory is gone, and a larger command that has stopped growing is not. */
function runaway(random: Random): string | undefined {
  const others = 0.3 * random.next() * TOTAL;
  const world = new World(1000, () => others);
  world.open([[{ peak: 0.55 * (TOTAL - others), workMs: 200_000, isKnown: false }]]);
  while (world.now < 106_000) world.step();
  const plan = { peak: 2 * TOTAL, workMs: 60_000 + 1000 * random.below(60), isKnown: false };
  const violation = play(world, random, [plan], () => world.machine.available <= 0 && 'the machine ran out');
  const stopped = wasStopped(world).map((call) => call.plan);
  return violation ?? (stopped.length === 1 && stopped[0] === plan ? undefined : 'the wrong command was stopped');
}

/** The first violation, with its seed. */
export function findViolation(seeds: number): string | undefined {
  for (let seed = 1; seed <= seeds; seed++) {
    for (const round of [workThatFits, usersShortage, runaway]) {
      const violation = round(new Random(seed));
      if (violation) return `${violation}, with seed ${seed}`;
    }
  }
  return undefined;
}
