import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claimOf } from '../../../src/daemons/brokers/broker.js';
import { familyOf } from '../../../src/engine/families.js';
import { SPARE_LIST } from '../../../src/engine/spare-list.js';
import type { ProcessInfo } from '../../../src/engine/table.js';

const MARK = 1_234_567;
const KIN = { process: { pid: 100, start: 50 }, since: 50, mark: MARK, adopted: false };
const base = { name: 'node', argv: ['node', 'server.js'], env: {}, stopped: false, threads: 1, rss: 0, cpuMs: 0 };
const made = (fields): ProcessInfo => ({ ...base, terminal: 'none', ...fields });
const ours = { kind: 'broker', mark: MARK };

/** Each step forks from an earlier process, and may then detach, lose its parent or exit. */
const steps = fc.array(fc.record({ from: fc.nat(), setsid: fc.boolean(), orphan: fc.boolean(), exits: fc.boolean() }), {
  maxLength: 30,
});

function grow(roots: ProcessInfo[], history) {
  const all = roots.map((process) => ({ process, root: process, exits: false }));
  for (const [index, { from, setsid, orphan, exits }] of history.entries()) {
    const { process: parent, root } = all[from % all.length];
    const pid = 200 + index;
    const process = {
      ...parent,
      pid,
      start: 60 + index,
      ppid: orphan ? 1 : parent.pid,
      sid: setsid ? pid : parent.sid,
    };
    all.push({ process, root, exits });
  }
  return all.filter(({ exits }) => !exits);
}

const tableOf = (all) => new Map<number, ProcessInfo>(all.map(({ process }) => [process.pid, process]));

test("a broker's family is all that descends from it, and nothing of its look-alikes", () => {
  const leader = made({ ...KIN.process, ppid: 1, sid: 100, mark: ours });
  const others = [
    made({ pid: 101, start: 50, ppid: 1, sid: 101 }),
    made({ pid: 102, start: 51, ppid: 1, sid: 102, mark: { kind: 'broker', mark: MARK + 1 } }),
    made({ pid: 103, start: 10, ppid: 1, sid: 103, mark: { kind: 'kept' } }),
  ];
  const property = fc.property(steps, (history) => {
    const all = grow([leader, ...others], history);
    expect(familyOf(tableOf(all), claimOf(KIN, [], SPARE_LIST))).toEqual(
      all.filter(({ root }) => root === leader).map(({ process }) => process),
    );
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test("whoever has a dead broker's pid is no kin, nor is anything that it starts", () => {
  const stranger = made({ pid: 100, start: 55, ppid: 1, sid: 100 });
  const property = fc.property(steps, fc.boolean(), (history, adopted) => {
    expect(
      familyOf(tableOf(grow([stranger], history)), claimOf({ ...KIN, adopted }, [KIN.process], SPARE_LIST)),
    ).toEqual([]);
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});
