// Real causes under a real supervisor, whose guards wait for seconds where they would for minutes. What needs a whole
// machine is in test/guest/alerts.test.ts.
import { beforeAll, expect, test } from 'vitest';
import { spinningGuard } from '../../src/guards/alerts/spinning.js';
import { alive, type Box, dispose, need, until, which } from '../support/box.js';
import { LOADS } from '../support/limits.js';
import { startSession } from '../support/scenario.js';
import { buildEdited } from './edited-build.js';

const LARGE_MIB = 250;
let newBox: () => Box;

beforeAll(async () => {
  newBox = await buildEdited({
    'guards/alerts/stalled.ts': [['STALLED_MS = 120_000', 'STALLED_MS = 2000']],
    'guards/alerts/spinning.ts': [['SPINNING_MS = 60_000', 'SPINNING_MS = 2400']],
    'guards/alerts/disk.ts': [['LASTING_MS = 15_000', 'LASTING_MS = 2000']],
    'guards/alerts/exhausted.ts': [['EVERY_MS = 10_000', 'EVERY_MS = 300']],
    'guards/alerts/memory.ts': [
      ['LASTING_MS = 15_000', 'LASTING_MS = 1000'],
      ['LARGE_SHARE * machine.total', `${LARGE_MIB} * 2 ** 20`],
    ],
  });
}, 60_000);

async function open(config = '[limits]\ndisk_floor = "off"\n') {
  const box = newBox();
  box.config(config);
  const session = await startSession(box);
  let serial = 0;
  /** Starts a call, and does not wait for it. */
  const start = (script: string) => {
    const name = `call${serial++}`;
    box.write(name, script);
    session.send(`{ "$BERTH_SHELL" -c "$(cat ${name})" >${name}.out 2>&1; echo $? >${name}.status; } &`);
    return name;
  };
  const call = async (script: string) => {
    const name = start(script);
    await until(() => box.read(`${name}.status`));
    return box.read(`${name}.out`);
  };
  const alerts = async () => (await box.json(['ps'])).alerts;
  const awaitAlerts = (count: number) =>
    until(async () => {
      const all = await alerts();
      return all.length === count && all;
    });
  const logged = async (event: string) =>
    (await box.berth(['log', '--json'])).stdout.split(`"event":"${event}"`).length - 1;
  return { box, session, start, call, awaitAlerts, logged };
}

test('a stalled call is named with what it waits on, until it goes on', async (context) => {
  need(context, which('script'), 'script');
  const { box, session, start, call, awaitAlerts, logged } = await open();
  await call('mkfifo fifo keys');
  const holder = box.start(['perl', '-e', 'open F, ">lock"; flock F, 2; $| = 1; print "held"; <STDIN>']);
  await until(() => holder.output.stdout);
  const names = ['flock lock true', 'cat fifo', 'exec 3<>keys; script -qc "head -1" /dev/null <&3'].map(start);
  const alerts = await awaitAlerts(3);
  expect(alerts.map(({ message }) => message.replace(/.* has done nothing for [\d.]+s, and /, '')).sort()).toEqual([
    'cat waits on a pipe',
    'flock waits on a file lock',
    'head waits on input from a terminal',
  ]);
  for (const alert of alerts) expect(alert).toMatchObject({ kind: 'stalled', session: session.id });
  holder.stdin.end();
  expect(await call('echo >fifo; echo >keys')).toBe('');
  await awaitAlerts(0);
  for (const name of names) expect(await until(() => box.read(`${name}.status`))).toBe('0\n');
  expect([await logged('alert'), await logged('alert-ended')]).toEqual([3, 3]);
});

test.for(['sh -c "while :; do :; done"', 'yes'])('a leftover that spins is told of once: %s', async (spinner) => {
  const { box, session, call, awaitAlerts, logged } = await open();
  await call(`${spinner} >/dev/null 2>&1 & echo $! >spinner`);
  const pid = await box.pid('spinner');
  try {
    const [alert] = await awaitAlerts(1);
    expect(alert).toMatchObject({ kind: 'spinning', session: session.id });
    expect(await call('echo one')).toMatch(
      new RegExp(`^one\n\nberth: \\w+ \\(pid ${pid}\\), .* core busy .*kill ${pid}.*\n$`),
    );
    // The next supervisor has to find the cause again, and takes the alert over as it was.
    dispose((await box.json(['daemon', 'status'])).pid);
    expect(await awaitAlerts(1)).toMatchObject([{ since: alert.since }]);
    expect(await call('echo two')).toBe('two\n');
    expect(alive(pid)).toBe(true);
    await box.berth(/`berth (.*)`/.exec(alert.remedy)[1].split(' '));
    await awaitAlerts(0);
    expect([alive(pid), await logged('alert')]).toEqual([false, 1]);
  } finally {
    dispose(pid);
  }
});

test('a call, an MCP server and the agent are each told of while they are large', async () => {
  const box = newBox();
  box.config('[limits]\ndisk_floor = "off"\n');
  // Each holds the memory until its file is deleted, and then lives on.
  const hold = `const hold = (name) => { let kept = Buffer.alloc(${LARGE_MIB + 20} * 2 ** 20, 1); fs.writeFileSync(name, '');
    setInterval(() => { if (kept && !fs.existsSync(name)) { kept = null; gc(); } }, 50); }; const fs = require('fs');
    require('v8').setFlagsFromString('--expose-gc'); const gc = require('vm').runInNewContext('gc');`;
  for (const name of ['indexer', 'build']) box.write(`${name}.js`, `${hold} hold('${name}');`);
  box.write(
    'agent.js',
    `${hold} const { spawn, spawnSync } = require('child_process');
    const call = (text) => spawnSync(process.env.BERTH_SHELL, ['-c', text], { stdio: ['ignore', 1, 1] });
    spawn('node', ['indexer.js'], { stdio: 'ignore' });
    call('node build.js >/dev/null 2>&1 &');
    hold('agent');
    process.stdin.on('data', () => { call('echo one'); call('echo two'); }).on('end', () => process.exit());`,
  );
  const run = box.start(['berth', 'run', '--no-env', '--', 'node', 'agent.js']);
  const messages = async () => (await box.json(['ps'])).alerts.map(({ kind, message }) => `${kind}: ${message}`).sort();
  await until(async () => (await messages()).length === 3);
  const holds = `holds \\d+ MiB of the machine's [\\d.]+ [GM]iB of memory`;
  expect((await messages()).join('\n')).toMatch(
    new RegExp(
      `^memory: a helper of the agent \\(indexer.js\\) ${holds}\nmemory: .* ${holds}\nmemory: the agent \\(pid \\d+\\) ${holds}$`,
    ),
  );
  run.stdin.write('\n');
  await until(() => run.output.stdout.includes('two'));
  expect(run.output.stdout).toMatch(new RegExp(`^one\n\n(berth: .* ${holds}\\. Nothing was stopped\\..*\n){3}two\n$`));
  await box.run(['rm', 'agent', 'indexer', 'build']);
  await until(async () => (await messages()).length === 0);
  run.stdin.end();
  expect((await run.done).status).toBe(0);
});

test("a disk under the floor is told of with the agent's own growing log, until there is room", async (context) => {
  const box = newBox();
  const mounts = ['unshare', '--map-current-user', '--keep-caps', '--mount'];
  need(context, (await box.run([...mounts, 'true'])).status === 0, 'mount namespaces');
  box.write(
    'agent.sh',
    `. ${LOADS}/helpers.sh
    exec 3>>/dev/shm/agent.log; head -c 1M /dev/zero >&3
    grow() { printf '%16384s' '' >&3; berth ps --json | grep -q "$1"; }
    await grow 'has been writing'; berth ps --json
    call 'echo one'; call 'echo two'
    lacks() { ! berth ps --json | grep -q "$1"; }
    exec 3>&-; rm /dev/shm/agent.log; await lacks agent.log
    exec 3>>/dev/shm/second.log; head -c 1M /dev/zero >&3; await grow second.log
    rm /dev/shm/filler; await lacks 'at /dev/shm is down' && echo ended`,
  );
  const script = `mount -t tmpfs -o size=128m none /dev/shm && fallocate -l 122M /dev/shm/filler &&
    berth run --no-env -- bash agent.sh; berth daemon stop >&2`;
  const [listing, ...rest] = (await box.run([...mounts, 'sh', '-c', script])).stdout.split('\n');
  const { alerts, sessions } = JSON.parse(listing);
  const message =
    /the file system at \/dev\/shm is down to [\d.]+ MiB free, and .* has been writing \/dev\/shm\/agent.log/;
  expect(alerts).toContainEqual(
    expect.objectContaining({ kind: 'disk', session: sessions[0].id, message: expect.stringMatching(message) }),
  );
  expect(rest.join('\n')).toMatch(new RegExp(`^one\n\nberth: ${message.source}.*\nstatus 0\ntwo\nstatus 0\nended\n$`));
});

test('a process that is nearly out of descriptors is named, until it closes some', async () => {
  const { box, session, call, awaitAlerts } = await open();
  box.write(
    'leak.pl',
    'open $all[$_], "<", "/dev/null" for 1 .. 58; select undef, undef, undef, 0.05 until -e "close"; @all = (); sleep',
  );
  await call('ulimit -n 64; perl leak.pl >/dev/null 2>&1 & echo $! >leaker');
  const pid = await box.pid('leaker');
  const [alert] = await awaitAlerts(1);
  expect(alert).toMatchObject({ kind: 'exhausted', session: session.id });
  expect(alert.message).toMatch(new RegExp(`^leak.pl \\(pid ${pid}\\) has 6\\d of its 64 descriptors open$`));
  box.write('close', '');
  await awaitAlerts(0);
  expect(alive(pid)).toBe(true);
  await session.end();
});

test('dev servers, watchers, a sleep and a long build raise none', async () => {
  const { box, session, start, call, logged } = await open();
  box.write('server.js', "require('http').createServer().listen(0, '127.0.0.1');");
  box.write('site.js', "require('fs').watch('src', () => {});");
  box.write('src/a.c', 'x'.repeat(2 ** 20));
  const compile = `perl -e 'open IN, "src/a.c"; until (-e "built") { seek IN, 0, 0; unpack "%32C*", <IN> }'`;
  for (const script of ['node server.js', 'node site.js', 'tail -f src/a.c >/dev/null', 'sleep 100 && echo'])
    start(script);
  await call(`node server.js >/dev/null 2>&1 & node site.js >/dev/null 2>&1 & ${compile} >/dev/null 2>&1 &`);
  // This is three times as long as any guard here waits.
  expect(await call('end=$((SECONDS + 8)); while ((SECONDS < end)); do gzip <src/a.c >out.gz; done; : >built')).toBe(
    '',
  );
  expect((await box.json(['ps'])).sessions[0].calls.length).toBeGreaterThanOrEqual(5);
  expect(await logged('alert')).toBe(0);
  await session.end();
});

test('a leftover that reads is no spinner, however far apart the looks are', () => {
  const alertsOver = (readPerLook: number) => {
    let state = spinningGuard.initial;
    return [0, 1, 2].map((look) => {
      const elapsed = look * 60_000;
      const busy = { pid: 7, start: 1, name: 'cc', argv: ['cc'], cpuMs: elapsed, rss: 1 };
      const diagnosis = { bytesMoved: () => ({ read: look * readPerLook, written: 0 }) };
      const units = [{ id: 'kept/1', keptName: 'build', processes: [busy] }];
      const ruling = spinningGuard.judge({ elapsed, units, sessions: [], diagnosis }, state);
      state = ruling.state;
      return ruling.actions.length;
    });
  };
  expect([alertsOver(4096), alertsOver(0)]).toEqual([
    [0, 0, 0],
    [0, 0, 1],
  ]);
});
