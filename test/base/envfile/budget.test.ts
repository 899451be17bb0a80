import { spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { costOf, fitEnvFiles, inspectEnvFiles } from '../../../src/base/envfile/budget.js';
import { Box } from '../../support/box.js';
import { environmentOf } from './shells.js';

const distinct = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, n) => `export ${prefix}${n}='0123456789abcdef'\n`).join('');

test('three files that each fit Windows alone are budgeted together, and the command is not cut off', () => {
  const box = new Box();
  const files = ['A', 'B', 'C'].map((name) => box.write(`${name}.sh`, distinct(name, 105)));
  const call = () => {
    const script = `${files.map((file) => box.read(file)).join('\n')}\n: ${'x'.repeat(2500)}; echo $A0 $B50 $C104`;
    return spawnSync('bash', ['--norc', '-c', script.slice(0, 8186)], { encoding: 'utf8' }).stdout;
  };
  expect(call()).toBe('');
  expect(fitEnvFiles(files, { limit: 8191, move: 'never' }).state).toBe('over');
  expect(fitEnvFiles(files, { limit: 8191 }).fits).toBe(true);
  expect(call()).toBe('0123456789abcdef 0123456789abcdef 0123456789abcdef\n');
  expect(fitEnvFiles(files, { limit: 8191, move: 'never' }).state).toBe('ok');
});

test('only as many files move as must, and the line left behind stays the same', () => {
  const box = new Box();
  const small = box.write('small.sh', distinct('S', 10));
  const large = box.write("it's large.sh", distinct('L', 5000), 0o640);
  expect(fitEnvFiles([small, large]).moved).toEqual([large]);
  const [line, size] = [box.read(large), statSync(`${large}.berth`).size];
  expect(line.split('\n')).toHaveLength(2);
  expect([large, `${large}.berth`].map((file) => statSync(file).mode & 0o777)).toEqual([0o640, 0o600]);

  for (let round = 0; round < 3; round++) {
    appendFileSync(large, `${distinct('L', 5000)}export ROUND=${round}\n`);
    expect(fitEnvFiles([small, large]).fits).toBe(true);
  }
  expect(box.read(large)).toBe(line);
  expect(statSync(`${large}.berth`).size).toBeLessThan(size + 50);
  expect(environmentOf('bash', box.write('all.sh', line))).toMatchObject({ L4999: '0123456789abcdef', ROUND: '2' });
});

test('the cost covers what requoting makes of a file', () => {
  const text = distinct('A', 100);
  expect(costOf(text)).toBeGreaterThanOrEqual(text.replaceAll("'", `'"'"'`).length);
});

test('files that cannot fit say so', () => {
  const box = new Box();
  const files = Array.from({ length: 30 }, (_, n) => box.write(`${n}.sh`, distinct('A', 9)));
  expect(fitEnvFiles(files, { limit: 2400 })).toMatchObject({ fits: false, failures: [] });
});

test('a link is counted but not followed when that is asked, and inspecting changes nothing', () => {
  const box = new Box();
  const text = "export A='x'\n".repeat(11_000);
  symlinkSync(box.write('outside.sh', text), box.path('link.sh'));
  expect(fitEnvFiles([box.path('link.sh')], { followLinks: false }).fits).toBe(false);
  expect(inspectEnvFiles([box.path('link.sh')]).files).toMatchObject([{ bytes: 143_000, damage: [] }]);
  expect(box.read('outside.sh')).toBe(text);
  expect(readdirSync(box.cwd)).toEqual(['link.sh', 'outside.sh']);
});
