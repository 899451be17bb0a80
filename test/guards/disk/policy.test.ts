import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { parseConfig, settingsFor } from '../../../src/base/config/parse.js';
import { floorOn } from '../../../src/base/config/sections/disk-floor.js';
import { explainLimit } from '../../../src/engine/causes/limits.js';
import { LeftFilesSchema } from '../../../src/guards/disk/left-files.js';
import { findCulprit, heldByOthers, RESERVE, stopPoint } from '../../../src/guards/disk/rule.js';

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const configWith = (value: string) => parseConfig(`[limits]\n${value && `disk_floor = ${value}`}`, '/c.toml', []);

test.each([
  ['', 500 * GIB, 2 * GIB],
  ['', 20 * GIB, GIB],
  ['"auto"', 100 * MIB, 5 * MIB],
  ['"10G"', 500 * GIB, 10 * GIB],
  ['"10 %"', 500 * GIB, 50 * GIB],
  ['"off"', GIB, 0],
  ['false', GIB, 0],
  ['0', GIB, 0],
])('disk_floor = %s leaves a file system of %d bytes %d', (value, total, floor) => {
  const config = configWith(value);
  expect(config.problems).toEqual([]);
  expect(floorOn(total, settingsFor(config).limits.disk_floor)).toBe(floor);
});

test.each(['"lots"', '"120%"', '5', 'true', '"-1G"'])('disk_floor = %s is reported, and the default holds', (value) => {
  const config = configWith(value);
  expect(config.problems).toEqual([expect.stringMatching(/limits\.disk_floor is not valid\. .*5%, "auto" or "off"/)]);
  expect(settingsFor(config).limits.disk_floor).toBe('auto');
});

test.each([
  ['200 MiB', 'auto', 200 * MIB, 20 * MIB],
  ['20 GiB', 'auto', 20 * GIB, RESERVE],
  ['20 GiB', 10 * GIB, 20 * GIB, 10 * GIB],
  ['5 GiB, under the floor already,', 10 * GIB, 5 * GIB, 5 * GIB - 64 * MIB],
  ['20 GiB', 'off', 20 * GIB, 0],
])('with %s free and the floor %s, a writer has its stop point', (_, floor, before, point) => {
  expect(stopPoint(before, floor, 100 * GIB)).toBe(point);
});

const runaway = { before: GIB, stopPoint: 100 * MIB, latest: 40 * MIB };
const smaller = { ...runaway, before: GIB / 2 };

test.each([
  ['a runaway in the reserve', [runaway], 90, 40, 0],
  ['a runaway above it', [runaway], 110, 40, -1],
  ['a call that has finished writing', [{ ...runaway, latest: 0 }], 90, 40, -1],
  ['a call beside a larger writer outside', [runaway], 90, 100, -1],
  ['two runaways, neither of which causes half', [smaller, runaway], 90, 100, 1],
  ['a call beside a larger one whose floor is off', [smaller, { ...runaway, stopPoint: 0 }], 90, 80, 0],
])('the verdict on %s', (_, suspects, freeMiB, lossMiB, index) => {
  expect(findCulprit(suspects, freeMiB * MIB, lossMiB * MIB)).toBe(suspects[index]);
});

test('a writer that never holds more than 80% of what was free is not stopped, whatever it rewrites', () => {
  const holdings = fc.array(fc.double({ min: -20, max: 0.8, noNaN: true }), { maxLength: 30 });
  const isLeftAlone = (start: number, shares: number[]) => {
    let [held, free] = [0, start];
    return shares.every((share) => {
      const loss = free - (1 - share) * start;
      free -= loss;
      held = heldByOthers(held, loss, Math.max(0, loss), false);
      const before = start - held;
      return !findCulprit([{ before, latest: loss, stopPoint: stopPoint(before, 'auto', 100 * GIB) }], free, loss);
    });
  };
  fc.assert(fc.property(fc.integer({ min: MIB, max: 2 ** 31 - 1 }), holdings, isLeftAlone), { seed: 22 });
  expect(isLeftAlone(GIB, [-1, 0.5, 0.95])).toBe(false);
});

test("a file's name can't add a line to the call's record, or drive a terminal", () => {
  const file = { path: '/a\nend 0\x1b[2J', size: GIB };
  const filling = { mount: '/', free: GIB, limit: 2 * GIB, isUsersFloor: true, file, throughAgent: false };
  expect(explainLimit({ kind: 'disk', filling })).toContain(
    String.raw`/a\nend 0\x1b[2J (1.0 GiB), and the file system at / was under the floor of 2.0 GiB free, with 1.0 GiB left.`,
  );
});

test('a version 1 list of files in RAM opens whole', () => {
  const sample = JSON.parse(readFileSync(new URL('../../formats/v1/files-in-memory.json', import.meta.url), 'utf8'));
  expect(v.parse(LeftFilesSchema, sample)).toEqual(sample);
});
