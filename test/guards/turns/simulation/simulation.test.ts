import { expect, test } from 'vitest';
import { Random } from '../../../simulation/model/random.js';
import { isHeld, isOver, MIB, memoryOf, type Plan, STEP_MS, TOTAL, World } from './world.js';

const SEEDS = Array.from({ length: Number(process.env.BERTH_TEST_SEEDS ?? 8) }, (_, index) => index + 1);
/** With no bound, only the decisions themselves can keep a call from being held for ever. */
const NO_BOUND = Number.MAX_SAFE_INTEGER;
/** How long a call takes to count as idle, with the time between passes. */
const IDLE_MS = 31_000;
const some = <Item>(count: number, make: () => Item) => Array.from({ length: count }, make);

function planOf(random: Random, { depth = 0, known = 0.5, locks = 0 }): Plan {
  const peak = random.chance(0.2) ? 20 * MIB : (0.05 + 0.55 * random.next()) * TOTAL;
  const plan = { peak, workMs: 2000 + random.below(60) * STEP_MS, isKnown: random.chance(known) };
  if (depth === 0 || !random.chance(0.3)) return { ...plan, locks: random.chance(locks) };
  const lanes = some(1 + random.below(2), () => some(2, () => planOf(random, { depth: depth - 1, known })));
  return { ...plan, peak: peak / 2, nested: lanes };
}

function play(world: World, seed: number, check: (hasPassed: boolean) => string | false): void {
  while (world.sessions.length > 0) {
    const fault = check(world.step());
    if (fault) expect.fail(`With seed ${seed}, at ${world.now} ms: ${fault}`);
  }
}

test.each([
  ['nested sessions', { depth: 2 }, 1000],
  ['a lock that a paused call holds', { locks: 0.5 }, 2 * IDLE_MS],
])('there is no deadlock with %s, even without a bound', (_, kind, mostStallMs) => {
  let holds = 0;
  for (const seed of SEEDS) {
    const [random, world] = [new Random(seed), new World(NO_BOUND)];
    some(2 + random.below(4), () => world.open(some(1 + random.below(2), () => some(2, () => planOf(random, kind)))));
    play(world, seed, (hasPassed) => {
      const held = hasPassed ? world.live.filter(isHeld) : [];
      const isLight = ({ plan }) => plan.peak < 50 * MIB;
      if (world.now - world.progressedAt > mostStallMs) return 'no command gets on';
      if (held.some(isLight)) return 'a light call is held';
      if (held.some(({ child }) => world.sessions.includes(child))) return 'a call that runs an agent is held';
      return held.length > 0 && held.length === world.live.length && 'every call is held';
    });
    expect(world.all.every(isOver)).toBe(true);
    holds += world.all.filter(({ heldMs }) => heldMs > 0).length;
  }
  expect(holds).toBeGreaterThan(SEEDS.length);
});

test('no known call starves or is stopped: it waits at most as long as those that were there before it take', () => {
  for (const seed of SEEDS) {
    const [random, world] = [new Random(seed), new World(NO_BOUND)];
    // Small commands keep coming, and one of them would always fit where the large one does not.
    const small = () => ({ ...planOf(random, { known: 1 }), peak: (0.1 + 0.15 * random.next()) * TOTAL });
    some(5, () => world.open([some(10, small)]));
    world.open([[small(), ...some(2, () => ({ peak: 0.7 * TOTAL, workMs: 3000, isKnown: true }))]]);
    const allowed = new Map();
    play(world, seed, () => {
      const workAhead = world.live.reduce((total, { plan }) => total + plan.workMs + 2 * STEP_MS, 0);
      for (const call of world.live) if (!allowed.has(call)) allowed.set(call, workAhead);
      const starved = world.live.find((call) => call.heldMs > allowed.get(call));
      return starved ? `${starved.id} has been held for ${starved.heldMs} ms` : false;
    });
    expect(world.all.filter(({ state }) => state !== 'finished')).toEqual([]);
  }
});

test("a session with many calls at once does not keep another's waiting", () => {
  const world = new World(NO_BOUND);
  const large = { peak: 0.6 * TOTAL, workMs: 2000, isKnown: true };
  world.open(some(8, () => [large]));
  world.step();
  world.open([[large]]);
  play(world, 0, () => false);
  expect(world.all.at(-1).heldMs).toBeLessThan(2.5 * large.workMs);
  expect(world.all.at(-2).heldMs).toBeGreaterThan(7 * large.workMs);
});

test('no call is held for longer than its bound, whatever the others do', () => {
  const [boundMs, reached] = [3000, new Set()];
  for (const seed of SEEDS) {
    const [random, world] = [new Random(seed), new World(boundMs)];
    some(6, () => world.open([some(2, () => planOf(random, { depth: 1, locks: 0.2 }))]));
    play(world, seed, () => world.live.some(({ heldMs }) => heldMs > boundMs + 2 * STEP_MS) && 'the bound has passed');
    for (const call of world.all) if (call.heldMs >= boundMs) reached.add(call);
  }
  expect(reached.size).toBeGreaterThan(0);
});

test('six unknown calls of a third each all finish, whenever they start, and the oldest is never paused', () => {
  for (const seed of SEEDS) {
    const [random, world] = [new Random(seed), new World(NO_BOUND)];
    const gapSteps = random.pick([0, 0, 2, 10, 25]);
    for (let index = 0; index < 6; index++) {
      world.open([[{ peak: 0.34 * TOTAL, workMs: 10_000, isKnown: false }]]);
      some(gapSteps, () => world.step());
    }
    const used = () => world.live.reduce((total, call) => total + memoryOf(call), 0);
    play(world, seed, () => used() > TOTAL && 'the ceiling is passed');
    expect(world.all.map(({ state }) => state)).toEqual(some(6, () => 'finished'));
    expect(world.all[0].heldMs).toBe(0);
  }
});
