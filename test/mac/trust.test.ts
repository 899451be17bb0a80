// What must hold on a Mac, and does not follow from the scenarios of Linux. The package runs on the model throughout.
// test/system/faults has what doctor says when a call fails.
import { copyFileSync, existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, clientOf, peer } from '../daemons/kept/scene.js';
import { alive, dispose, need, until } from '../support/box.js';
import { LOADS } from '../support/limits.js';
import { allGone, awaitFiles, killAll, living, sleeper, startSession } from '../support/scenario.js';
import { forkedWorkers } from './loads.js';
import { MacBox, macPackage, traced } from './mac.js';

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const logOf = async (box: MacBox) => (await box.berth(['log'])).stdout;
const runCall = (box: MacBox, script: string, ...flags: string[]) =>
  box.berth(['run', '--no-env', ...flags, '--', 'sh', '-c', '"$BERTH_SHELL" -c "$0"; exit $?', script]);

/** A Mac whose self-test has passed, so that a fault which comes later meets a supervisor that trusts its readings. */
async function testedMac(settings = {}): Promise<MacBox> {
  const box = new MacBox(settings);
  const { findings } = await box.json(['doctor']);
  expect(findings.find(({ check }) => check === 'self-test')).toMatchObject({ level: 'ok' });
  // This supervisor started before the result was stored. Its own test is still to come, and would meet the fault.
  await box.berth(['daemon', 'stop']);
  return box;
}

test('120 MB that five forked workers read fits under a cap of 500M, and what they each add does not', async () => {
  const box = new MacBox();
  box.write('shared.pl', forkedWorkers(120, 5));
  const shared = `perl shared.pl & ${awaitFiles('forked')}; sleep 2; : >go; wait`;
  expect(await runCall(box, shared, '--call-memory', '500M')).toMatchObject({ status: 0, stdout: 'finished\n' });

  box.write('own.pl', forkedWorkers(40, 5, 40));
  const { status, stderr } = await runCall(box, 'rm go; perl own.pl', '--call-memory', '200M');
  expect(status).toBe(143);
  expect(Number(/memory limit of 200 MiB \(peak (\d+) MiB/.exec(stderr)[1])).toBeLessThan(260);
});

test('a server with a client stays, an unused one goes, and the supervisor starts no program to find that out', async () => {
  const box = new MacBox({ trace: true });
  const names = ['used', 'unused'];
  onTestFinished(() => killAll(box, names));
  const session = await startSession(
    box,
    call(`${names.map((name) => peer(box, name)).join(' & ')} & ${awaitFiles(...names)}`),
  );
  await clientOf(box, 'used');
  await box.berth(['ps']);
  await session.end();
  await allGone(box, ['unused']);
  expect(await living(box, names)).toEqual(['used']);
  const calls = traced(box.berthHome).map(({ name }) => name);
  expect(calls).toContain('PROC_PIDFDSOCKETINFO');
  expect(calls.filter((name) => /lsof|netstat/.test(name))).toEqual([]);
});

test.for([{ fail: ['PROC_PIDFDSOCKETINFO'] }, { fail: ['PROC_PIDLISTFDS'], errno: 'EPERM' }])(
  'a server whose client cannot be seen is spared, and that is logged: %o',
  async (fault) => {
    const box = await testedMac();
    onTestFinished(() => killAll(box, ['server']));
    const session = await startSession(box, call(`${peer(box, 'server')} & ${awaitFiles('server')}`));
    const client = await clientOf(box, 'server');
    box.steer(fault);
    expect((await session.end()).stderr).toContain("server.cjs stays while Berth can't tell whether it is in use");
    expect(await client.echo('still there')).toBe('still there');
    expect(await logOf(box)).toContain('the system did not give the table of sockets');
  },
);

test('a process table that cannot be read for a while ends no session, and stops nothing', async () => {
  const box = await testedMac();
  box.write('call.sh', `${sleeper('left')} & ${awaitFiles('left')}`);
  const session = await startSession(box, '"$BERTH_SHELL" call.sh');
  await until(async () => (await box.json(['ps'])).sessions[0].state === 'running');
  box.steer({ fail: ['KERN_PROC_ALL', 'KERN_PROC_PID'] });
  await until(async () => /the system did not give/.test(await logOf(box)));
  box.steer({});
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: session.id, state: 'running' }]);
  expect(await living(box, ['agent', 'left'])).toEqual(['agent', 'left']);
  await session.end();
  await allGone(box, ['left']);
});

test('under a framework build of Python, a script is known and spared by its own name', async (context) => {
  need(context, existsSync('/usr/bin/python3'), 'python3');
  const box = new MacBox();
  box.config('[cleanup]\nspare = ["mine.py"]\n');
  const python = box.write('../Python.framework/Resources/Python.app/Contents/MacOS/Python', '', 0o755);
  copyFileSync(realpathSync('/usr/bin/python3'), python);
  // pipx puts this flag on the first line of its scripts.
  const scripts = { supervisord: ' -E', 'mine.py': '', 'other.py': '' };
  for (const [name, flag] of Object.entries(scripts)) {
    const body = `import os, time\nopen("${name}.pid", "w").write(str(os.getpid()))\ntime.sleep(300)\n`;
    box.write(name, `#!${python}${flag}\n${body}`, 0o755);
  }
  const pids = Object.keys(scripts).map((name) => `${name}.pid`);
  onTestFinished(() => killAll(box, pids));
  const starts = Object.keys(scripts).map((name) => `./${name} >/dev/null 2>&1 &`);
  await runCall(box, `${starts.join(' ')} ${awaitFiles(...pids)}`);
  await until(async () => /stopped .*other\.py/.test(await logOf(box)));
  expect(await living(box, pids)).toEqual(['supervisord.pid', 'mine.py.pid']);
});

test('records outlast a restart of the supervisor, and go at a reboot', async () => {
  const box = new MacBox();
  const session = await startSession(box);
  const kept = JSON.parse((await box.berth(['keep', '--json', '--name', 'db', '--', 'sleep', '300'])).stdout);
  onTestFinished(() => dispose(kept.pid));
  const { state } = await box.json(['daemon', 'status']);
  const records = () => ['sessions', 'kept/records'].flatMap((folder) => readdirSync(join(state, folder)));
  expect(records()).toHaveLength(2);
  // Earlier releases stored the realm in these very words.
  expect(JSON.parse(box.read(join(state, 'sessions', session.id, 'session.json'))).realm).toBe('darwin FIRST-BOOT');

  await box.berth(['daemon', 'stop']);
  expect(await box.json(['ps'])).toMatchObject({ sessions: [{ id: session.id }], kept: [{ name: 'db' }] });

  await box.berth(['daemon', 'stop']);
  session.run.kill('SIGKILL');
  box.steer({ boot: 'SECOND-BOOT' });
  expect(await box.json(['ps'])).toMatchObject({ sessions: [], kept: [] });
  await until(() => records().length === 0);
  // Its pid could be anybody's after a real reboot.
  expect(alive(kept.pid)).toBe(true);
});

test.for([
  ['warning', 0],
  ['critical', 143],
])('a call fills a Mac that is full of apps: at %s pressure its status is %i', async ([pressure, status]) => {
  const box = new MacBox();
  /** The call first takes what is free, and then pushes other programs into the compressor. The cache never shrinks. */
  const setHeld = (mib: number) => {
    const [free, pushedOut] = [Math.max(4, 200 - mib) * MIB, Math.max(0, mib - 196) * MIB];
    box.steer({ pressure, memory: { total: 512 * MIB, free, fileBacked: 150 * MIB, compressed: GIB + pushedOut } });
  };
  setHeld(0);
  box.write(
    'grow.pl',
    `$| = 1; while (<STDIN>) { push @held, ''; $held[-1] = 'x'; $held[-1] x= 20 << 20; print "grown\\n" }`,
  );
  const run = box.start(['berth', 'run', '--no-env', 'sh', '-c', '"$BERTH_SHELL" -c "perl grow.pl"; exit $?']);
  for (let step = 1; step <= 20 && run.exitCode === null; step++) {
    run.stdin.write('\n');
    await until(() => run.output.stdout.split('grown').length > step || run.exitCode !== null);
    setHeld(20 * step);
    // The supervisor answers only between two passes, and so keeps up with the steps.
    if (step > 8) await box.berth(['ps']);
  }
  // A call that must be stopped is left to wait for that, however late the guard comes.
  if (status === 0) run.stdin.end();
  expect((await run.done).status, run.output.stderr).toBe(status);
});

test('under an Intel Node, calls start through the helper for Apple silicon, and the self-test passes', async () => {
  const intelHelper = join(macPackage(), 'dist/native/Darwin-x86_64/berth-call');
  const box = await testedMac({ rosetta: true });
  const { stdout } = await runCall(box, `cmp -s /proc/$PPID/exe ${intelHelper} && echo translated || echo native`);
  expect(stdout).toBe('native\n');
});

test('the first call of an agent that hides its variables is capped', async () => {
  const { stderr } = await runCall(new MacBox(), `${LOADS}/hog 200`, '--call-memory', '50M');
  expect(stderr).toContain("the call's memory limit of 50 MiB");
});

test('`supervisor.marks = "portable"` is still accepted', async () => {
  const box = new MacBox();
  box.config('[supervisor]\nmarks = "portable"\n');
  expect(await box.berth(['config'])).toMatchObject({ status: 0, stderr: '' });
});
