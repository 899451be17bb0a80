import { closeSync, openSync, readdirSync, statSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fitEnvFiles } from '../../../src/base/envfile/budget.js';
import { repairEnvFile } from '../../../src/base/envfile/repair.js';
import { setInEnvFile } from '../../../src/base/envfile/set.js';
import { Box, until } from '../../support/box.js';
import { environmentOf } from './shells.js';

const system = vi.hoisted(() => ({
  leases: true,
  knowsWriters: true,
  hidesWriters: false,
  writesLeft: Number.POSITIVE_INFINITY,
}));

vi.mock('../../../src/system/locks.js', async (original) => {
  const real = await original<typeof import('../../../src/system/locks.js')>();
  return {
    ...real,
    openAlone: (path: string) => (system.leases ? real.openAlone(path) : 'unsupported'),
    hasWriter: (path: string) => (system.knowsWriters ? !system.hidesWriters && real.hasWriter(path) : undefined),
    stillHasWriter: (path: string) =>
      system.knowsWriters ? !system.hidesWriters && real.stillHasWriter(path) : undefined,
  };
});

// Stands in for kill -9: the write is cut off half way, and nothing after it reaches the file.
vi.mock('node:fs', async (original) => {
  const real = await original<typeof import('node:fs')>();
  const step = (half: () => void) => {
    if (system.writesLeft === 0) half();
    if (system.writesLeft-- <= 0) throw new Error('killed');
  };
  const writeSync = (fd: number, bytes: Buffer, from: number, length: number, position: number) => {
    step(() => real.writeSync(fd, bytes, from, Math.min(length, 7), position));
    return real.writeSync(fd, bytes, from, length, position);
  };
  const guard =
    (operation) =>
    (...args) => {
      step(() => {});
      return operation(...args);
    };
  return { ...real, writeSync, ftruncateSync: guard(real.ftruncateSync), rmSync: guard(real.rmSync) };
});

beforeEach(
  () => void Object.assign(system, { leases: true, knowsWriters: true, hidesWriters: false, writesLeft: Infinity }),
);

const REPEATS = "export A='x'\n".repeat(200);

describe.each([
  ['with leases', { leases: true }],
  ['without leases', { leases: false, knowsWriters: false }],
])('%s', (_, traits) => {
  test('eight appenders lose nothing, and a reader never sees half a file', async () => {
    Object.assign(system, traits);
    const box = new Box();
    const file = box.write('env.sh', 'export FIRST=1\n', 0o600);
    const append = `n=0; until [ -e stop ]; do n=$((n + 1))
      printf 'export A=x\\nexport W%s_%s=1\\n' $0 $n >>env.sh; [ $((n % 4)) = 0 ] && sleep 0.02; done; echo $n`;
    const read = `until [ -e stop ]; do IFS= read -r line <env.sh; [ "$line" = 'export FIRST=1' ] || echo torn
      sleep 0.002; done`;
    const writers = [...'01234567'].map((id) => box.start(['sh', '-c', append, id]));
    const reader = box.start(['sh', '-c', read]);
    for (let rewrites = 0; rewrites < 25; await sleep(5)) if (repairEnvFile(file).status === 'changed') rewrites++;
    box.write('stop', '');
    const counts = (await Promise.all(writers.map(({ done }) => done))).map(({ stdout }) => Number(stdout));
    repairEnvFile(file);

    const wanted = counts.flatMap((count, id) => Array.from({ length: count }, (_, n) => `export W${id}_${n + 1}=1`));
    expect(box.read('env.sh').trim().split('\n').sort()).toEqual(['export FIRST=1', 'export A=x', ...wanted].sort());
    expect((await reader.done).stdout).toBe('');
    expect(readdirSync(box.cwd).filter((name) => name !== 'stop' && statSync(box.path(name)).mode & 0o077)).toEqual([]);
  });
});

test('a repair waits its turn while a writer holds the file open', async () => {
  const box = new Box();
  const file = box.write('env.sh', REPEATS);
  const writer = box.start(['sh', '-c', 'exec 3>>env.sh; echo open; read -r _; echo export LATE=1 >&3']);
  await until(() => writer.output.stdout);
  expect(repairEnvFile(file, { waitMs: 50 }).status).toBe('deferred');
  expect(setInEnvFile(file, { B: '1' }, { waitMs: 50 }).status).toBe('changed');
  expect(setInEnvFile(file, { B: '1' }, { waitMs: 50 }).status).toBe('unchanged');
  writer.stdin.end('\n');
  await writer.done;
  expect(repairEnvFile(file).status).toBe('changed');
  expect(box.read('env.sh')).toBe("export A='x'\nexport B='1'\nexport LATE=1\n");
});

test('a held file is still brought under budget, and its writer still reaches the session', () => {
  const box = new Box();
  const file = box.write('env.sh', REPEATS.repeat(60));
  const fd = openSync(file, 'a');
  expect(fitEnvFiles([file], { waitMs: 50 })).toMatchObject({ fits: true, moved: [file] });
  writeSync(fd, Buffer.from('export LATE=1\n'));
  closeSync(fd);
  expect(environmentOf('bash', file)).toMatchObject({ A: 'x', LATE: '1' });
});

test("where writers can't be seen, the old inode is kept and drained", () => {
  Object.assign(system, { leases: false, knowsWriters: false });
  const box = new Box();
  const file = box.write('env.sh', REPEATS);
  const fd = openSync(file, 'a');
  expect(repairEnvFile(file).status).toBe('changed');
  writeSync(fd, Buffer.from('export LATE=1\nexport HA'));
  repairEnvFile(file);
  expect(box.read('env.sh')).toBe("export A='x'\nexport LATE=1\n");
  writeSync(fd, Buffer.from('LF=2\n'));
  closeSync(fd);
  system.knowsWriters = true;
  repairEnvFile(file);
  expect(box.read('env.sh')).toBe("export A='x'\nexport LATE=1\nexport HALF=2\n");
});

test('an append survives though nobody could see its writer, and the old inode goes after a quiet day', () => {
  // A writer on another host, or one whose `open` is still under way.
  Object.assign(system, { leases: false, hidesWriters: true });
  const box = new Box();
  const file = box.write('env.sh', REPEATS);
  const fd = openSync(file, 'a');
  expect(repairEnvFile(file).status).toBe('changed');
  repairEnvFile(file);
  writeSync(fd, Buffer.from('export LATE=1\n'));
  closeSync(fd);
  repairEnvFile(file);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 25 * 3600_000 });
  onTestFinished(() => void vi.useRealTimers());
  repairEnvFile(file);
  expect(box.read('env.sh')).toBe("export A='x'\nexport LATE=1\n");
  expect(readdirSync(box.cwd)).toEqual(['env.sh']);
});

test('a reader that never closes the file does not hold up a repair', () => {
  const box = new Box();
  const file = box.write('env.sh', REPEATS);
  const fd = openSync(file, 'r');
  expect(repairEnvFile(file, { waitMs: 50 }).status).toBe('changed');
  closeSync(fd);
  expect(box.read('env.sh')).toBe("export A='x'\n");
});

test.runIf(process.platform === 'linux').each([1, 2, 3])('a repair killed at step %i is finished by the next', (n) => {
  const box = new Box();
  const file = box.write('env.sh', `export B=old\nexport LONGER=1\n${REPEATS}export B=new\n`);
  system.writesLeft = n;
  expect(() => repairEnvFile(file)).toThrow('killed');
  system.writesLeft = Infinity;
  box.write('env.sh', `${box.read('env.sh')}export LATE=1\n`);
  repairEnvFile(file);
  expect(box.read('env.sh')).toBe("export LONGER=1\nexport A='x'\nexport B=new\nexport LATE=1\n");
  expect(readdirSync(box.cwd)).toEqual(['env.sh']);
});
