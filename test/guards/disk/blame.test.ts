import { expect, test } from 'vitest';
import { ClosedFiles } from '../../../src/guards/disk/blame.js';

const MIB = 2 ** 20;
const LOSS = 4 * MIB;
const written = (mebibytes) => ({ toDisk: undefined, toAnything: mebibytes * MIB, operations: 1 });
const identity = (pid) => ({ pid: Number(pid), start: 1 });

/** Each look gives every process's count in MiB. Pids from 10 are those of a call whose writes match each loss. */
function blamedOnCall(looks) {
  let counts = {};
  const closedFiles = new ClosedFiles({ written: (pid) => written(counts[pid]) }, true);
  const account = { latest: 0, before: 0, written: written(4) };
  for (counts of looks) {
    const all = Object.keys(counts).map(identity);
    const writer = { unit: {}, processes: all.filter(({ pid }) => pid >= 10) };
    const table = new Map(all.map((one) => [one.pid, one]));
    closedFiles.blame([{ writer, account }], table, { loss: LOSS, left: 0 });
  }
  return account.latest;
}

test.each([
  ['nobody else writes', { 1: 0, 10: 4 }, { 1: 0, 10: 8 }, LOSS],
  ['another process writes as much', { 1: 0, 2: 30, 10: 4 }, { 1: 0, 2: 34, 10: 8 }, 0],
  ['that process has exited, and its parent has its count', { 1: 0, 2: 30, 10: 4 }, { 1: 34, 10: 8 }, 0],
  ['it has exited soon after its start', { 1: 0, 2: 1, 10: 4 }, { 1: 5, 10: 8 }, 0],
  ['a process that wrote nothing has exited', { 1: 0, 2: 0, 10: 4 }, { 1: 0, 10: 8 }, LOSS],
  ["a writer of the call's own has exited", { 1: 0, 10: 0, 11: 30 }, { 1: 0, 10: 34 }, LOSS],
])('a loss to closed files is put down to a call only if nobody else can have caused it: %s', (_, one, two, bytes) => {
  expect(blamedOnCall([one, two])).toBe(bytes);
});
