// What the benchmarks share. Each bench/NAME.mjs exports `default async function (): Figure[]`, and bench/run.mjs runs
// it isolated. A Figure is { name, value, unit, baseline?: { name, value }, target? }: with a baseline, `target` is the
// highest allowed ratio to it; without, the highest allowed value.
import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const PACKAGE = process.env.BERTH_TEST_PREFIX
  ? join(process.env.BERTH_TEST_PREFIX, 'lib/node_modules/berth-supervisor')
  : fileURLToPath(new URL('..', import.meta.url));
export const BERTH = [process.execPath, join(PACKAGE, 'dist/berth.cjs')];

export function median(values) {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Runs the cases in turn, so that a change in load hits all alike, and gives each one's median in milliseconds. */
export async function interleave(cases, rounds, gapMs = 0) {
  const times = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, action] of Object.entries(cases)) {
      if (gapMs) await sleep(gapMs);
      const began = performance.now();
      await action();
      times[name].push(performance.now() - began);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

export async function until(check, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(5)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${check}`);
}

/** A scratch home and Berth home. `run` throws unless the command succeeds, so that a failure is never timed. */
export function scratch() {
  const root = mkdtempSync(join(tmpdir(), 'bench'));
  const home = join(root, 'home');
  mkdirSync(home);
  const env = {
    HOME: home,
    BERTH_HOME: join(root, 'berth'),
    PATH: process.env.PATH,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
  };
  function run([program, ...args]) {
    const { status, stdout, stderr } = spawnSync(program, args, {
      env,
      cwd: home,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    });
    if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}: ${stderr}`);
    return stdout;
  }
  const start = ([program, ...args], stdio = 'ignore') =>
    spawn(program, args, { env, cwd: home, stdio, detached: true });
  return { root, home, env, run, start, close: () => run([...BERTH, 'daemon', 'stop']) };
}
