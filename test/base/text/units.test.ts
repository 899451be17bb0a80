import { expect, test } from 'vitest';
import { parseDuration, parseSize } from '../../../src/base/text/units.js';

const GIB = 1024 ** 3;

test.each(['4G', '4GB', '4 GiB', '4g', ' 4096M ', '25%', String(4 * GIB)])('%j is 4 GiB of 16', (text) => {
  expect(parseSize(text, 16 * GIB)).toBe(4 * GIB);
});

test.each(['4 gigs', '', '-1G', '512', '0%', '101%', '1e9', '4,5G', '99999999T'])('%j is not a size', (text) => {
  expect(parseSize(text, 16 * GIB)).toBeUndefined();
});

test('durations', () => {
  const texts = ['500ms', '2', '1.5s', '10 m', '1h', 'soon', '-1s'];
  expect(texts.map(parseDuration)).toEqual([500, 2000, 1500, 600_000, 3_600_000, undefined, undefined]);
});
