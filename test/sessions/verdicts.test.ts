import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Judgement } from '../../src/engine/judge.js';
import { KEPT } from '../../src/engine/owner.js';
import { SPARE_LIST } from '../../src/engine/spare-list.js';

// A model of a machine that knows the truth about each process, whatever marks it has lost or copied.
const ACTIONS = [
  'fork',
  'fork',
  'fork',
  'exit',
  'exit',
  'launch',
  'scrub',
  'untag',
  'copy',
  'daemon',
  'keep',
  'look',
  'lose',
] as const;
const history = fc.array(fc.record({ action: fc.constantFrom(...ACTIONS), who: fc.nat(), other: fc.nat() }), {
  minLength: 20,
  maxLength: 120,
});

function simulate(steps, tagged: boolean) {
  const base = { sid: 1, name: 'sleep', argv: ['sleep'], env: {} };
  const table = new Map([1, 2].map((pid) => [pid, { ...base, pid, ppid: pid - 1, start: 0, owner: undefined }]));
  let claims = [];
  let clock = 0;
  const fork = (parent) => {
    // The lowest free pid, so that pids are reused as soon as can be.
    let pid = 3;
    while (table.has(pid)) pid++;
    const child = { ...parent, ...base, env: parent.env, pid, ppid: parent.pid, start: ++clock, isAgent: false };
    table.set(pid, child);
    return child;
  };
  const free = (process) => {
    process.owner = undefined;
    for (const child of table.values()) if (child.ppid === process.pid && !child.isAgent) free(child);
  };
  const identity = ({ pid, start }) => ({ pid, start });
  const look = () => {
    const verdicts = [...new Judgement(table, claims).verdicts.values()];
    for (const claim of claims) {
      const own = verdicts.filter(({ session }) => session === claim.id);
      claim.known = own
        .filter(({ role }) => role === 'member')
        .map(({ process }) => ({ ...identity(process), call: 0 }));
      for (const { process } of own.filter(({ role }) => role === 'spared')) {
        claim.kept.push({ ...identity(process), call: 0, after: clock });
        if (tagged) process.mark = KEPT;
      }
    }
  };

  for (const { action, who, other } of steps) {
    const all = [...table.values()];
    const process = all[1 + (who % (all.length - 1))];
    const claim = claims[other % claims.length];
    const ordinary = process.pid > 2 && !process.isAgent;
    if (action === 'fork') fork(process);
    else if (action === 'look') look();
    else if (action === 'scrub') fork(process).env = {};
    else if (action === 'untag' && process.owner) fork(process).mark = undefined;
    else if (action === 'lose') claims = claims.filter((one) => one !== claim);
    else if (action === 'exit' && process.pid > 2) {
      table.delete(process.pid);
      for (const child of all) if (child.ppid === process.pid) child.ppid = 1;
    } else if (action === 'launch') {
      const id = `s${String(++clock).padStart(6, '0')}`;
      const mark = tagged ? { kind: 'session', session: id } : undefined;
      const agent = Object.assign(fork(process), { owner: id, isAgent: true, env: { BERTH_SESSION: id }, mark });
      claims.push({
        kind: 'session',
        id,
        agent: identity(agent),
        launcher: null,
        starter: null,
        since: agent.start,
        tagged,
        multiplexers: [],
        kept: [],
        known: [],
        wrappers: new Map(),
        rules: SPARE_LIST,
      });
    } else if (action === 'copy' && claim) {
      // The user's editor starts a process with a session's environment. Without tags, only its living parent tells.
      fork(table.get(2)).env = { BERTH_SESSION: claim.id };
      if (!tagged) look();
    } else if (action === 'daemon') {
      Object.assign(fork(process), { name: 'ssh-agent', argv: ['ssh-agent'], owner: undefined });
      look();
    } else if (action === 'keep' && ordinary && claims.some(({ id }) => id === process.owner)) {
      claims.find(({ id }) => id === process.owner).kept.push({ ...identity(process), call: 0, after: clock });
      if (tagged) process.mark = KEPT;
      free(process);
      look();
    }
  }
  return { table, claims, lost: (owner) => owner && claims.every(({ id }) => id !== owner) };
}

test.each([true, false])('no process outside a session is ever condemned with it (tags: %s)', (tagged) => {
  let condemnations = 0;
  const property = fc.property(history, (steps) => {
    // Without tags the ledger alone knows what was kept, so losing one record is tested only with them.
    const { table, claims, lost } = simulate(
      steps.filter(({ action }) => tagged || action !== 'lose'),
      tagged,
    );
    const judgement = new Judgement(table, claims);
    for (const { id } of claims) {
      for (const { process } of judgement.condemned({ kind: 'session', session: id })) {
        condemnations++;
        // A nested agent whose record is lost is still a descendant of the session that started it.
        if (!lost(process.owner)) expect(process.owner).toBe(id);
      }
    }
  });
  fc.assert(property, { seed: 20261225, numRuns: 800 });
  expect(condemnations).toBeGreaterThan(1000);
});

test("every process that still has its session's tag is condemned with it", () => {
  const property = fc.property(history, (steps) => {
    const { table, claims } = simulate(
      steps.filter(({ action }) => action !== 'lose'),
      true,
    );
    const judgement = new Judgement(table, claims);
    for (const { id } of claims) {
      const tagged = [...table.values()].filter(({ owner, mark }) => owner === id && mark?.session === id);
      expect(judgement.condemned({ kind: 'session', session: id }).map(({ process }) => process)).toEqual(
        expect.arrayContaining(tagged),
      );
    }
  });
  fc.assert(property, { seed: 20261225, numRuns: 500 });
});
