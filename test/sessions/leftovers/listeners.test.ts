import { expect, test } from 'vitest';
import { Listeners, predecessorAt } from '../../../src/sessions/leftovers/listeners.js';
import { Box } from '../../support/box.js';

/** A machine on which something listens at one address, and whose clock the test moves. */
function machine() {
  const box = new Box();
  const all = [];
  const world = { now: 0, addresses: ['* 5432'], searchedAt: [], members: () => [] };
  const survey = () => {
    world.searchedAt.push(world.now);
    const members = world.members().map((process) => ({ process }));
    return { judgement: { membersOf: () => members } };
  };
  const source = {
    listeners: () => world.addresses,
    startedAt: (start) => start,
    servers: (pids) => new Map(pids.map((pid) => [pid, { addresses: world.addresses }])),
  };
  const clock = { now: () => world.now, elapsed: () => world.now };
  const engine = { source, clock, census: { survey }, later: (_ms, _doing, work) => work() };
  const store = { all, size: 0, has: () => true, ledger: { directory: (id) => box.path(id) } };
  const listeners = new Listeners({ engine, store, kept: { all: [], holding: () => undefined }, state: box.cwd });
  const open = () => {
    store.size = all.push({ record: { id: `s${world.now}`, since: world.now, state: 'running' } });
    listeners.onSessionOpen(all.at(-1));
    return all.at(-1);
  };
  return { world, listeners, open };
}

test("sessions that start in a row do not each search the machine for the holder of the user's server", () => {
  const { world, listeners, open } = machine();
  for (; world.now < 5000; world.now += 100) {
    expect(predecessorAt(open(), world.addresses)).toMatchObject({ stay: { kind: 'spared' } });
    listeners.followUp();
  }
  // A session that began within a second of the server's first sighting may be its owner.
  expect(world.searchedAt.at(-1)).toBe(1000);
});

test("a session's server that restarts during a look is not taken for somebody else's", () => {
  const { world, listeners, open } = machine();
  world.addresses = [];
  const session = open();
  world.addresses = ['* 3000'];
  // The first search falls between the old server's end and the new one's start.
  world.members = () => (world.searchedAt.length > 1 ? [{ pid: 7, start: 1 }] : []);
  listeners.followUp();
  expect(predecessorAt(session, world.addresses)).toBeUndefined();
});
