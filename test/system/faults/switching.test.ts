// What the self-test's result does: in the supervisor, at the next launch, and in doctor.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MacBox } from '../../mac/mac.js';
import { alive, Box, dispose, until } from '../../support/box.js';
import { startSession } from '../../support/scenario.js';
import { FaultyBox } from './faulty-box.js';

const MEMORY = ['processes.stat', 'resources.anonymousMemory', 'resources.proportionalMemory'];
const TOO_MUCH_MEMORY = MEMORY.map((call) => ({
  call,
  how: 'tenfold',
  figure: call.endsWith('stat') ? 'rss' : undefined,
}));

function resultFile(box: Box): string {
  return join(
    box.berthHome,
    readdirSync(box.berthHome, { recursive: true }).find((name) => name.endsWith('self-test.json')),
  );
}

/** Starts a supervisor, and waits for the test that it makes unasked. */
async function firstStart(box: Box): Promise<string[]> {
  await box.berth(['run', '--no-env', 'true']);
  return until(() => JSON.parse(box.read(resultFile(box))).failures.map(({ check }) => check));
}

const call = (box: Box, script: string, ...flags: string[]) =>
  box.berth(['run', '--no-env', ...flags, '/bin/sh', '-c', '"$BERTH_SHELL" -c "$0"', script]);
const hold = (box: Box, megabytes: number, seconds = 1) =>
  call(
    box,
    `perl -e '$held = "x"; $held x= ${megabytes}e6; sleep ${seconds}' && echo finished`,
    '--call-memory',
    '150M',
  );

async function doctor(box: Box) {
  const { ok, findings } = await box.json(['doctor']);
  const of = (name: string) => findings.find(({ check }) => check === name);
  return { ok, selfTest: of('self-test'), on: of('switched-on') };
}

/** The self-test's processes that descend from this box's Berth. */
function knownProcesses(box: FaultyBox): number[] {
  const isKnown = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(join(box.dist, 'self-test.cjs'));
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter(isKnown).map(Number);
}

test.for(['linux', 'darwin'] as const)(
  'on %s, a wrong memory reading stops no call, and Berth says so once',
  async (platform) => {
    const box = new FaultyBox(platform, TOO_MUCH_MEMORY);
    expect(await firstStart(box)).toContain('memory');
    const { stdout, stderr } = await hold(box, 30);
    expect(stdout).toBe('finished\n');
    expect(stderr).toMatch(/^berth: .*self-test failed.* switched off the watch on memory and the pausing of calls\./);

    await box.berth(['daemon', 'stop']);
    expect(await hold(box, 30)).toMatchObject({ stdout: 'finished\n', stderr: '' });
    const { ok, selfTest, on } = await doctor(box);
    expect([ok, selfTest.level]).toEqual([false, 'problem']);
    expect(on.message).toMatch(/^the clean-up of leftovers, the count of threads, the disk guard/);
    const { stdout: log } = await box.berth(['log']);
    expect(log.match(/self-test failed/g)).toHaveLength(1);

    // Once the readings are right again, so is the cap.
    box.plant([]);
    await box.berth(['daemon', 'stop']);
    expect((await doctor(box)).on.message).toContain('the watch on memory');
    expect((await hold(box, 200, 60)).stderr).toContain('memory limit of 150 MiB');
  },
);

test('with a wrong CPU time, a leftover that seems idle stays, listed, until the user stops it', async () => {
  const box = new FaultyBox('linux', [{ call: 'processes.stat', how: 'tenfold', figure: 'cpuMs' }]);
  expect(await firstStart(box)).toEqual(['cpu-time']);
  const { stderr } = await call(box, 'sleep 300 >/dev/null 2>&1 & echo $! >idle');
  const idle = await box.pid('idle');
  onTestFinished(() => dispose(idle));
  expect(stderr).toContain("sleep stays while Berth can't tell whether it is in use");
  expect(alive(idle)).toBe(true);
  await box.berth(['stop', 'sleep']);
  expect(alive(idle)).toBe(false);
});

test('with unreadable arguments, no signal is sent, not even for `berth stop`', async () => {
  const box = new FaultyBox('linux', [{ call: 'processes.argv', how: 'failure' }]);
  expect(await firstStart(box)).toEqual(['command-line']);
  expect((await doctor(box)).on.message).toBe('nothing');
  const run = box.start(['berth', 'run', '--no-env', '/bin/sh', '-c', 'echo $$ >agent; exec sleep 300']);
  const agent = await box.pid('agent');
  onTestFinished(() => dispose(agent));
  const { id } = await until(async () => (await box.json(['ps'])).sessions[0]);
  await box.berth(['stop', id]);
  expect((await box.berth(['log'])).stdout).toContain(`could not stop sleep (pid ${agent})`);
  expect([agent, run.pid].map(alive)).toEqual([true, true]);
});

test('a table of sockets that fails before any self-test spares the leftovers, and is logged', async () => {
  const box = new FaultyBox('linux', [{ call: 'descriptors.sockets', how: 'failure' }]);
  await call(box, 'sleep 300 >/dev/null 2>&1 & echo $! >idle');
  const idle = await box.pid('idle');
  onTestFinished(() => dispose(idle));
  expect(alive(idle)).toBe(true);
  expect((await box.berth(['log'])).stdout).toContain('the system did not give the table of sockets');
});

test.for([
  ['proc_pid_rusage', /memory: .*cpu-time: /s, /switches off the clean-up of leftovers, the watch on memory/],
  ['KERN_PROC_ALL', /^listing: /, /switches off the clean-up of leftovers, .* and `berth stop`/],
])('on a Mac where %s fails, doctor names what is off', async ([name, checks, off]) => {
  const { ok, selfTest, on } = await doctor(new MacBox({ fail: [name] }));
  expect(ok).toBe(false);
  expect(selfTest.items.join('\n')).toMatch(checks);
  expect(selfTest.message).toMatch(off);
  expect(on.message).not.toContain('clean-up');
});

test('a test that passes is made once, says nothing, leaves no process, and keeps no supervisor', async () => {
  const box = new FaultyBox('linux');
  box.config('[supervisor]\nidle = "3s"\n');
  // On a busy machine the supervisor could otherwise exit, for being idle, before its test has ended.
  const session = await startSession(box);
  expect(await firstStart(box)).toEqual([]);
  const { mtimeMs } = statSync(resultFile(box));
  await until(() => knownProcesses(box).length === 0);
  const { pid } = await box.json(['daemon', 'status']);
  expect((await session.end()).stderr).toBe('');
  await until(() => !alive(pid));

  // If it were made again, it would now fail.
  box.plant(TOO_MUCH_MEMORY);
  expect((await box.berth(['run', '--no-env', 'sleep', '3'])).stderr).toBe('');
  expect(statSync(resultFile(box)).mtimeMs).toBe(mtimeMs);

  box.write(resultFile(box), box.read(resultFile(box)).replace('"testedOn":"', '$&earlier '));
  await box.berth(['daemon', 'stop']);
  const next = await startSession(box, '', { name: 'next' });
  await until(() => box.read(resultFile(box)).includes('"memory"'));
  await next.end();
});

test('kill -9 of the tester leaves nothing, even while its known process is paused', async () => {
  // It never sees the process as paused, and so waits with it in that state.
  const box = new FaultyBox('linux');
  const script = `const { processes } = require(${JSON.stringify(join(box.dist, 'linux.cjs'))}).system;
    const { stat } = processes;
    processes.stat = (pid) => stat(pid) && { ...stat(pid), stopped: false };`;
  const preload = box.write('blind.cjs', script);
  const env = { TMPDIR: box.home };
  const tester = box.start([process.execPath, '-r', preload, join(box.dist, 'berth.cjs'), 'doctor', '--self-test'], {
    env,
  });
  await until(() => knownProcesses(box).some((pid) => box.read(`/proc/${pid}/stat`).includes(') T ')));
  expect(readdirSync(box.home)).toHaveLength(1);
  tester.kill('SIGKILL');
  await until(() => knownProcesses(box).length === 0);
  expect(readdirSync(box.home)).toEqual([]);
});

test('a test that cannot be made switches nothing off', async () => {
  const box = new Box();
  const { findings } = await box.json(['doctor'], { env: { TMPDIR: box.path('absent') } });
  expect(findings.find(({ check }) => check === 'self-test')).toMatchObject({ level: 'note' });
  expect(findings.find(({ check }) => check === 'switched-on')).toMatchObject({ level: 'ok' });
  expect((await box.berth(['doctor', '--self-test'], { env: { TMPDIR: box.path('absent') } })).status).toBe(1);
});

test('the report for a bug has the failures and the faults, and no value, command or personal path', async () => {
  const box = new FaultyBox('linux', TOO_MUCH_MEMORY);
  box.write('../home/.bash_profile', 'export TOKEN=made-up-value; echo made-up-words');
  box.config('[limits]\ncall_memory = "made-up-size"\n[sharing]\nenabled = false\n');
  await call(box, 'echo made-up-command');
  const stack = [`at Pool.tend (${box.home}/made-up-folder/dist/supervisor.cjs:12:3)`, `at ${box.home}/made-up.js:1:1`];
  const fault = {
    version: 1,
    time: new Date().toISOString(),
    event: 'problem',
    message: `internal error while supervising: TypeError ${stack[0]}`,
    stack,
  };
  await box.berth(['doctor']);
  box.write(join(dirname(resultFile(box)), 'events.jsonl'), `${JSON.stringify(fault)}\n`);
  for (const flags of [[], ['--json']]) {
    const { stdout } = await box.berth(['doctor', '--report', ...flags]);
    expect(stdout).toMatch(/memory: a growth in bytes of memory reads as \d+/);
    expect(stdout).toContain('internal error while supervising: TypeError < Pool.tend supervisor.cjs:12');
    expect(stdout).toMatch(/problem.*config|"check": ?"config"/);
    expect(stdout).not.toMatch(/made-up|\//);
  }
});
