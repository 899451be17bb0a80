// Each reading of the macOS back end, taken of real processes through the model, in this process.
import { once } from 'node:events';
import { closeSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import koffi from 'koffi';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { system } from '../../src/system/darwin/index.js';
import { parseArguments, parseVariables } from '../../src/system/darwin/strings.js';
import { UNKNOWN } from '../../src/system/reading.js';
import { connectedPorts, countClients, listeners, listeningPorts, servers } from '../../src/system/sockets.js';
import { Box, until } from '../support/box.js';
import { forkedWorkers } from './loads.js';
import { steer, traced } from './mac.js';
import { integer, KinfoProc, RegionWithPath, RusageV4, SocketFdInfo, TableHeader, TcpRow } from './model/structures.js';

vi.mock('../../src/system/native.js', async () => {
  const { koffiOnMac } = await import('./model/libsystem.js');
  const libc =
    (prototype: string) =>
    (...args) =>
      koffiOnMac.load().func(prototype)(...args);
  return { koffi: () => koffiOnMac, libc };
});

const { processes, resources, descriptors, disks, locks } = system;
const [MIB, GIB] = [2 ** 20, 2 ** 30];
const MARKS = ['BERTH_SESSION', 'BERTH_CALL'];

let box: Box;
const mac = (settings) => steer(box.berthHome, settings);
beforeEach(() => {
  box = new Box();
  vi.stubEnv('BERTH_HOME', box.berthHome);
});

async function startNode(script: string, options = {}, ...args: string[]) {
  const child = box.start(
    [process.execPath, '-e', `${script}; console.log(); setInterval(() => {}, 1e3)`, ...args],
    options,
  );
  await once(child.stdout, 'data');
  return child;
}

/** Runs a script that ends by becoming `sleep`, one of the programs whose variables the system hides. */
async function startSleep(script = ':', env = {}) {
  const { pid } = box.start(['sh', '-c', `${script}; exec sleep 300`], { env });
  await until(() => processes.stat(pid).name === 'sleep');
  return pid;
}

test("the model's structures have the sizes that Apple's headers give them", () => {
  const declared = [KinfoProc, RusageV4, SocketFdInfo, RegionWithPath, TcpRow, TableHeader];
  expect(declared.map((type) => koffi.sizeof(type))).toEqual([648, 296, 792, 1272, 472, 24]);
});

describe('processes', () => {
  test('a process is read, paused and stopped, and only under its own start time', async () => {
    const script = 'held = Buffer.alloc(2 ** 26, 1); process.title = "other"';
    const child = await startNode(script, { env: { MARK: 'é=1' } });
    const found = processes.stat(child.pid);
    expect(found).toMatchObject({ ppid: process.pid, sid: child.pid, name: 'node', stopped: false, terminal: 'none' });
    expect(found.rss).toBeGreaterThan(64 * MIB);
    expect(found.threads).toBeGreaterThan(1);
    expect(Math.abs(processes.startedAt(found.start) - Date.now())).toBeLessThan(60_000);
    expect(processes.environment(child.pid, ['MARK'])).toEqual({ MARK: 'é=1' });
    expect([processes.workingDirectory(child.pid), processes.programPath(child.pid)]).toEqual([
      box.cwd,
      process.execPath,
    ]);

    expect(processes.signal({ pid: child.pid, start: found.start + 1 }, 'SIGKILL')).toBe('gone');
    expect(processes.signal(found, 'SIGSTOP')).toBe('sent');
    await until(() => processes.stat(child.pid).stopped);
    mac({ fail: ['proc_signal_with_audittoken'] });
    expect(processes.signal(found, 'SIGKILL')).toBe('sent');
    expect((await child.done).signal).toBe('SIGKILL');
    expect([processes.stat(child.pid), processes.gone(child.pid), processes.argv(child.pid)]).toEqual([
      undefined,
      true,
      [],
    ]);
  });

  test('a zombie has gone, and nohup shows', async () => {
    const pid = await startSleep("trap '' HUP; sh -c 'until [ -e go ]; do sleep 0.02; done' & echo $! >zombie");
    box.write('go', '');
    const zombie = await box.pid('zombie');
    await until(() => processes.gone(zombie));
    expect(processes.pids()).toContain(zombie);
    expect(processes.stat(zombie)).toBeUndefined();
    expect([pid, await startSleep()].map(resources.ignoresHangup)).toEqual([true, false]);
  });

  test('one call reads the whole table, and a second look at a process is a new one', async () => {
    const pid = await startSleep();
    mac({ trace: true });
    const all = processes.pids().flatMap((one) => processes.stat(one) ?? []);
    const walks = () => traced(box.berthHome).flatMap(({ name }) => (name.startsWith('KERN_PROC_') ? name : []));
    expect(all.map((one) => one.pid)).toEqual(expect.arrayContaining([1, process.pid, pid]));
    // The first only asks how large the table is.
    expect(walks()).toEqual(['KERN_PROC_ALL', 'KERN_PROC_ALL']);
    processes.stat(pid);
    expect(walks().slice(2)).toEqual(['KERN_PROC_PID']);
  });

  test('a listing does not answer for a process once its reader has yielded', async () => {
    const pid = await startSleep();
    processes.pids();
    process.kill(pid, 'SIGKILL');
    await until(() => processes.gone(pid));
    expect(processes.stat(pid)).toBeUndefined();
  });

  test.for([false, true])('CPU time is right, with Rosetta %s', async (rosetta) => {
    mac({ rosetta });
    // The rate of the clock is read once in a process's life.
    vi.resetModules();
    const fresh = (await import('../../src/system/darwin/index.js')).system;
    const spin = 'while (process.cpuUsage().user < 3e5); const { user, system } = process.cpuUsage()';
    const child = await startNode(`${spin}; fs.writeFileSync('used', String((user + system) / 1000))`);
    expect(fresh.processes.stat(child.pid).cpuMs / Number(box.read('used'))).toBeCloseTo(1, 0);
  });

  test("the call's open file stands in for variables that the system hides, and never overrules them", async () => {
    const file = box.write('sessions/abc1234/calls/77', '');
    const env = { BERTH_SESSION: 'nested1' };
    const pids = [
      await startSleep(`exec 9<${file}`, env),
      await startSleep('exec 9<sessions/abc1234/calls'),
      await startSleep(`exec 9<${box.write('lock', '')}`, env),
      box.start(['sh', '-c', `exec 9<${file} node -e 'setInterval(() => {}, 1e3)'`], { env }).pid,
    ];
    await until(() => processes.stat(pids[3]).name === 'node' && processes.argv(pids[3]).length > 0);
    expect(processes.argv(pids[0])).toEqual(['sleep', '300']);
    expect(pids.map((pid) => processes.environment(pid, MARKS))).toEqual([
      { BERTH_SESSION: 'abc1234', BERTH_CALL: '77' },
      { BERTH_SESSION: 'abc1234' },
      {},
      { BERTH_SESSION: 'nested1' },
    ]);
  });

  test("an orphan with no marks is its first parent's", async () => {
    const script = "fs.writeFileSync('orphan', String(child_process.spawn('sleep', ['30']).pid))";
    const parent = await startNode(script, { env: { BERTH_SESSION: 'abc1234' } });
    const orphan = await box.pid('orphan');
    onTestFinished(() => void process.kill(orphan));
    const marksOf = (pid: number) => processes.environment(pid, MARKS);
    expect([parent.pid, orphan].map(marksOf)).toEqual([{ BERTH_SESSION: 'abc1234' }, {}]);
    parent.kill('SIGKILL');
    await parent.done;
    expect(marksOf(orphan)).toEqual({ BERTH_SESSION: 'abc1234' });
  });

  const strings = (count: number, rest: string) =>
    Buffer.concat([integer(count), Buffer.from(`/bin/program\0\0\0\0${rest}`)]);
  test.each([
    ['an empty argument', strings(3, 'a\0\0c\0K=v\0'), ['a', '', 'c'], { K: 'v' }],
    ['an argument like a variable', strings(2, 'env\0MARK=x\0K=a=b\0'), ['env', 'MARK=x'], { K: 'a=b' }],
    ['a new title', strings(3, 'title\0\0\0\0\0\0\0K=é\0'), ['title'], { K: 'é' }],
    ["the loader's settings", strings(1, 'a\0K=v\0\0\0ptr_munge=1\0'), ['a'], { K: 'v' }],
    ['a cut answer', strings(9, 'a\0b'), ['a', 'b'], {}],
  ])('arguments and variables are told apart: %s', (_, block, argv, variables) => {
    expect([parseArguments(block), parseVariables(block)]).toEqual([argv, variables]);
  });

  test('only a boot id that was read, and that differs, is another boot', () => {
    const stored = ['darwin FIRST-BOOT', 'darwin EARLIER', 'darwin '];
    expect([processes.realm(), ...stored.map(processes.isOtherBoot)]).toEqual([stored[0], false, true, false]);
  });
});

describe('memory', () => {
  test.for([false, true])('what forked workers share is counted once, with Rosetta %s', async (rosetta) => {
    mac({ rosetta });
    box.start(['perl', '-e', forkedWorkers(60, 3, 20)]);
    onTestFinished(() => void box.write('go', ''));
    const parent = await box.pid('forked');
    const family = processes
      .pids()
      .flatMap((pid) => processes.stat(pid) ?? [])
      .filter(({ pid, ppid }) => pid === parent || ppid === parent);
    const inMib = (amounts: number[]) => amounts.reduce((sum, bytes) => sum + bytes) / MIB;
    expect(inMib(family.map(({ rss }) => rss))).toBeGreaterThan(4 * 60 + 3 * 20);
    const counted = inMib(family.map(({ pid }) => resources.proportionalMemory(pid)));
    expect(counted).toBeGreaterThan(118);
    expect(counted).toBeLessThan(126);
  });

  test('a Mac that is full of apps has little free, and at critical pressure its cache does not count', () => {
    const memory = { total: 16 * GIB, free: 64 * MIB, fileBacked: GIB, compressed: 3 * GIB };
    mac({ memory, pressure: 'warning', rosetta: true });
    expect(resources.machineMemory([])).toMatchObject({ available: GIB + 64 * MIB, swapUsed: 3 * GIB });
    mac({ memory, pressure: 'critical' });
    expect(resources.machineMemory([])).toMatchObject({ available: 64 * MIB });
  });
});

describe('sockets', () => {
  async function listen(...where): Promise<Server> {
    const server = createServer((socket) => socket.resume().on('error', () => {})).listen(...where);
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    return server;
  }
  const dial = (where: string) => startNode(`net.connect(${where})`);
  const served = (...others: number[]) => servers([process.pid, ...others], descriptors).get(process.pid);

  test.for([
    ['127.0.0.1', '127.0.0.1'],
    ['::', '127.0.0.1'],
    ['::1', '::1'],
  ])('a server on %s shows its port, its client from %s, and a request that is over', async ([host, from]) => {
    const { port } = (await listen(0, host)).address();
    expect(served()).toMatchObject({ ports: [port], clients: [], open: [], closed: [] });
    expect(served().hidesRequests).toBeFalsy();
    expect(listeningPorts([process.pid], port, descriptors).byPid.get(process.pid)).toEqual(new Set([port]));
    expect(listeners(descriptors)).toContain(served().addresses[0]);

    const client = await dial(`${port}, '${from}'`);
    await until(() => served().open.length === 1);
    expect([served().clients, served(client.pid).clients]).toEqual([['outside'], [client.pid]]);
    expect(connectedPorts(descriptors)).toContain(port);
    client.kill();
    await until(() => served().closed.length === 1);
    expect(served().clients).toEqual([]);
  });

  test.for([{ withholdsTcpTable: true }, { fail: ['net.inet.tcp.pcblist64'], errno: 'EPERM' }])(
    'without the TCP table, clients still show, and short requests are known to be hidden: %o',
    async (settings) => {
      mac(settings);
      const { port } = (await listen(0, '127.0.0.1')).address();
      await dial(`${port}, '127.0.0.1'`);
      await until(() => served().open.length === 1);
      expect(served()).toMatchObject({ ports: [port], clients: ['outside'], hidesRequests: true });
      expect(listeningPorts([], undefined, descriptors).all).toContain(port);
    },
  );

  test("a Unix socket's clients are counted, those that wait to be accepted too", async () => {
    const path = box.path('é.sock');
    const count = () => countClients([path], descriptors).get(path);
    expect(count()).toBeUndefined();
    await listen(path);
    expect(count()).toBe(0);
    const client = await dial(JSON.stringify(path));
    await until(() => served(client.pid).clients.includes(client.pid));
    expect([count(), served().clients]).toEqual([1, ['outside']]);
    // This process has no turn in which to accept it.
    const waiting = connect(path);
    expect(count()).toBe(2);
    waiting.destroy();
    client.kill();
    await until(() => count() === 0);
  });

  test('the two ends of a pipe, and of a socket pair, name each other', async () => {
    const shell = box.start(['bash', '-c', 'exec sleep 300 > >(echo $BASHPID >reader; exec cat)']);
    const reader = await box.pid('reader');
    await until(() => processes.stat(shell.pid).name === 'sleep');
    const open = descriptors.channels([process.pid, shell.pid, reader]);
    const [input, output] = open.get(shell.pid);
    expect(open.get(reader)[0]).toEqual({ fd: 0, kind: 'pipe', end: output.farEnd, farEnd: output.end });
    expect(open.get(process.pid)).toContainEqual(expect.objectContaining({ kind: 'socket', end: input.farEnd }));
    expect(descriptors.channels([shell.pid], [1]).get(shell.pid)).toEqual([output]);
  });
});

test('open files: which are written to, and by whom', async () => {
  const [log, input] = [box.write('log', ''), box.write('input', '')];
  const pid = await startSleep('exec <input >>log 2>/dev/null');
  // The loader has libraries open for a moment after the exec.
  await expect.poll(() => descriptors.filesHeldBy(pid), { timeout: 30_000 }).toEqual([input, log, '/dev/null']);
  expect([log, input].map((path) => descriptors.isOutputOf(pid, statSync(path, { bigint: true })))).toEqual([
    true,
    false,
  ]);
  expect([log, input, box.path('none')].map(locks.hasWriter)).toEqual([true, false, false]);

  const fd = openSync(log, 'a');
  const before = disks.written(process.pid).toDisk;
  writeSync(fd, Buffer.alloc(MIB));
  closeSync(fd);
  expect(disks.written(process.pid).toDisk - before).toBeGreaterThanOrEqual(MIB);
  const { dev, ino, blocks } = statSync(log);
  rmSync(log);
  expect(disks.openForWriting(pid, () => true)).toMatchObject([
    { id: `${dev}:${ino}`, path: log, size: 512 * blocks, deleted: true },
  ]);
  expect(disks.openForWriting(pid, () => false)).toEqual([]);
});

describe('a failure is never an empty list', () => {
  const ownSockets = () => descriptors.sockets({ pids: [process.pid], tcp: 'all', unix: 'held' });
  test.for([
    ['KERN_PROC_ALL', () => processes.pids()],
    ['KERN_PROC_ALL', () => descriptors.sockets({ unix: ['/some.sock'] })],
    ['PROC_PIDLISTFDS', ownSockets],
    ['PROC_PIDFDSOCKETINFO', ownSockets],
    ['PROC_PIDFDSOCKETINFO', () => descriptors.channels([process.pid])],
    ['PROC_PIDFDPIPEINFO', () => descriptors.channels([process.pid])],
    ['PROC_PIDLISTFDS', () => descriptors.filesHeldBy(process.pid)],
  ])('%s, in %s', ([name, read]) => {
    expect(read()).not.toBe(UNKNOWN);
    for (const errno of ['EIO', 'EPERM']) {
      mac({ fail: [name], errno });
      expect(read(), errno).toBe(UNKNOWN);
    }
  });

  test('but a process that has gone holds nothing', async () => {
    const child = box.start(['true']);
    await child.done;
    expect(descriptors.channels([child.pid])).toEqual(new Map());
  });
});
