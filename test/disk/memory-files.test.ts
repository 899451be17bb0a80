import { expect, test } from 'vitest';
import { MemoryFiles } from '../../src/disk/memory-files.js';
import { Box } from '../support/box.js';

const SIZE = 2 * 2 ** 20;

/** A look finds growth that nobody explains, while its pass still takes the call for running. The call then ends. */
function leftByCallThatEnds(afterMs: number) {
  const box = new Box();
  const startedAt = Date.now() - 100;
  const path = box.write('memory/file', Buffer.alloc(SIZE, 1));
  const lookedAt = Date.now() + 10;
  let now = lookedAt;
  const volume = { mount: { path: `${box.path('memory')}/` }, followed: new Map() };
  const files = new MemoryFiles({}, { all: [], isInMemory: () => true }, { now: () => now }, box.root);
  const writer = { id: 's.1', session: { record: { id: 's' } }, startedAt };

  const scene = { since: startedAt, now: lookedAt, bystanders: { holdFile: () => false } };
  files.noteUnexplained(volume, { unexplained: SIZE, scene });
  files.presume([{ ...writer, call: {}, processes: [{ pid: 7, start: 1 }] }]);
  expect(files.left()).toEqual([]);

  now += afterMs;
  files.presume([{ ...writer, call: { endedAt: now }, processes: [] }]);
  return { path, left: files.left() };
}

test('a file is named although its call ended between the reading of the processes and the look', () => {
  const { path, left } = leftByCallThatEnds(5);
  expect(left).toMatchObject([{ path, size: SIZE, call: 's.1' }]);
});

test("a call that ran on and was not caught writing is not blamed for somebody else's file", () => {
  expect(leftByCallThatEnds(5000).left).toEqual([]);
});
