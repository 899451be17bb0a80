import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { parseConfig, settingsFor } from '../../src/config/parse.js';
import { floorOn } from '../../src/config/sections/disk-floor.js';
import { LeftFilesSchema } from '../../src/disk/left-files.js';
import { findCulprit } from '../../src/disk/verdict.js';
import { explainFilling } from '../../src/disk/wording.js';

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

const runaway = { total: 500 * MIB, recent: 100 * MIB, latest: 40 * MIB, floor: 2 * GIB };
const slower = { ...runaway, recent: 60 * MIB };

test.each([
  ['a runaway below the floor', [runaway], GIB, 100, 0],
  ['a runaway above the floor', [runaway], 3 * GIB, 100, -1],
  ['a call that has finished writing', [{ ...runaway, latest: 0 }], GIB, 100, -1],
  ['a small write to a disk that is nearly full', [{ ...runaway, total: MIB }], 2 * MIB, 100, -1],
  ['a call beside a larger writer outside', [runaway], GIB, 300, -1],
  ['two runaways, neither of which causes half', [slower, runaway], GIB, 250, 1],
  ['a call beside a faster one whose floor is off', [slower, { ...runaway, floor: 0 }], GIB, 160, -1],
])('the verdict on %s', (_, suspects, free, lossMiB, index) => {
  expect(findCulprit(suspects, free, lossMiB * MIB)).toBe(suspects[index]);
});

test("a file's name can't add a line to the call's record, or drive a terminal", () => {
  const file = { path: '/a\nend 0\x1b[2J', size: GIB };
  const text = explainFilling({ mount: '/', free: GIB, floor: 2 * GIB, file, throughAgent: false }, 'this command');
  expect(text).toContain(
    String.raw`/a\nend 0\x1b[2J (1.0 GiB), and the file system at / was under the floor of 2.0 GiB free, with 1.0 GiB left.`,
  );
});

test('a version 1 list of files in RAM opens whole', () => {
  const sample = JSON.parse(readFileSync(new URL('../formats/v1/files-in-memory.json', import.meta.url), 'utf8'));
  expect(v.parse(LeftFilesSchema, sample)).toEqual(sample);
});
