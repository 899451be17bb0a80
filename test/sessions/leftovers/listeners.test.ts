import { expect, test } from 'vitest';
import { Listeners, predecessorAt } from '../../../src/sessions/leftovers/listeners.js';
import { Box } from '../../support/box.js';

test("sessions that start in a row do not each search the machine for the holder of the user's server", () => {
  const box = new Box();
  const sessions = [];
  const searchedAt: number[] = [];
  let now = 0;
  const survey = () => {
    searchedAt.push(now);
    return { judgement: { membersOf: () => [] } };
  };
  const store = { all: sessions, size: 0, has: () => true, ledger: { directory: (id) => box.path(id) } };
  const engine = {
    source: { listeners: () => ['* 5432'], startedAt: (start) => start },
    clock: { now: () => now, elapsed: () => now },
    census: { survey },
    later: (_ms, _doing, work) => work(),
  };
  const listeners = new Listeners({ engine, store, kept: { all: [] }, state: box.cwd });
  for (; now < 5000; now += 100) {
    store.size = sessions.push({ record: { id: `s${now}`, since: now, state: 'running' } });
    listeners.onSessionOpen(sessions.at(-1));
    listeners.followUp();
  }
  // A session that began within a second of the server's first sighting may be its owner.
  expect(searchedAt.at(-1)).toBe(1000);
  for (const session of sessions)
    expect(predecessorAt(session, ['* 5432'])).toMatchObject({ stay: { kind: 'spared' } });
});
