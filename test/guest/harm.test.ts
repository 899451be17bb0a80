// Real work, with and without Berth, where every guard has a reason to look: little memory, and a disk under its floor.
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, CHECKOUT, LAB, need } from '../support/box.js';
import { LOADS, playInGuest } from '../support/limits.js';

const ALL = 'checkout gc untar move gzip sort sqlite redis npm tsc node_heap jvm_heap builds cores';
const JOBS = (process.env.BERTH_TEST_SCENARIOS ?? ALL).split(' ');
const LEVELS = ['cgroup', 'watchdog'];
const MOST_TIME = 1.2;

/** That the disk is low is the one thing that Berth may say, once. */
const LOW = /\nberth: the file system at \/data has only .*\n/;
const timeOf = (output: string) => Number(/^took (\d+)/m.exec(output)?.[1]);
const resultOf = (output: string) => output?.replace(LOW, '').replace(/^took .*\n/m, '');

/** Plays the jobs at each level, with 125 MiB free on a disk of this size. `bare` is a command to run before that. */
async function play(context, diskGiB: number, bare = ':') {
  need(context, existsSync(join(LAB, 'jvm/runtime')), 'a JVM (run .ci/install)');
  const box = new Box();
  const compiled = await box.run([join(LAB, 'jvm/jdk/lib/jvm/bin/javac'), '-d', 'classes', join(LOADS, 'Fill.java')]);
  expect(compiled).toMatchObject({ status: 0 });
  const copy = {
    classes: box.path('classes'),
    jvm: join(LAB, 'jvm/runtime'),
    npm: join(LAB, 'npm-10/lib/node_modules/npm'),
    tsc: realpathSync(join(CHECKOUT, 'node_modules/@typescript/typescript-linux-x64/lib')),
  };
  const session = `berth run --no-env -- harm.sh ${JOBS.join(' ')}`;
  const script = `. loads/machine.sh; mount_disk; start_spinner
    as_user 'harm.sh prepare; ${bare}'
    ${LEVELS.map((level) => `at_level ${level} '${session}; echo "## ${level}.log"; berth log'`).join('\n')}`;
  // The guest's clock counts instructions, so the times do not depend on this machine's load.
  return playInGuest(context, script, { as: 'root', suite: 'workloads', diskGiB, memoryMiB: 768, icount: true, copy });
}

// This disk has as little room as the large one below, but its floor is only about 50 MiB.
test('on a small disk, the jobs raise no alert', async (context) => {
  const output = await play(context, 1);
  for (const level of LEVELS) {
    for (const job of JOBS) expect.soft(output[`${level}.${job}`], `${level}.${job}`).toContain('status 0\n');
    expect(output[`${level}.log`]).toContain('exited with 0');
    expect(output[`${level}.log`]).not.toContain('alert');
  }
});

test('files, statuses and output are the same as without Berth, and so is the time', async (context) => {
  const output = await play(context, 41, `harm.sh bare ${JOBS.join(' ')}`);
  for (const job of JOBS) {
    const bare = output[`bare.${job}`];
    expect.soft(bare, job).toContain('status 0\n');
    const ratios = LEVELS.map((level) => timeOf(output[`${level}.${job}`]) / timeOf(bare));
    console.log(
      `${job}: ${Math.round(timeOf(bare) / 1000)} ms, and ${ratios.map((ratio) => ratio.toFixed(2)).join(' and ')} times that`,
    );
    for (const level of LEVELS)
      expect.soft(resultOf(output[`${level}.${job}`]), `${level}.${job}`).toBe(resultOf(bare));
  }
  // A wait for the guest's disk can move one short job's time by a fifth, so the bound is on their sum.
  const total = (level: string) => JOBS.reduce((sum, job) => sum + timeOf(output[`${level}.${job}`]), 0);
  for (const level of LEVELS) {
    console.log(`In all, ${level}: ${(total(level) / total('bare')).toFixed(2)} times`);
    expect(total(level) / total('bare')).toBeLessThanOrEqual(MOST_TIME);
    expect(output[`${level}.log`]).toContain('has only');
    expect(output[`${level}.log`]).not.toMatch(/capped|paused|waiting/);
    // This disk is under its floor of 2 GiB from the first job to the last, so that one alert is true.
    expect(output[`${level}.log`]).not.toMatch(/alert(?!( over)?: the file system at \/data )/);
  }
});
