import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readSockets } from '../../src/system/linux/socket-tables.js';
import { servers } from '../../src/system/sockets.js';
import { sourceOf, system } from '../../src/system/source.js';
import type { Serving } from '../../src/system/types.js';
import { Box, dispose, need, until, which } from '../support/box.js';

const source = sourceOf(system);
const whoServes = (found: Map<number, Serving>) =>
  new Map([...found].map(([pid, { ports, clients }]) => [pid, { ports, clients }]));

const READERS = {
  'this system': (pids: number[]) => whoServes(source.servers(pids)),
  'Linux without netlink': (pids: number[]) =>
    whoServes(servers(pids, { sockets: (query) => readSockets(query, () => undefined) })),
};

/** Runs Perl, which starts quickly and can leave a connection unaccepted. It resolves with the first line printed. */
async function perl(box: Box, script: string) {
  const child = box.start(['perl', '-MIO::Socket::IP', '-MIO::Socket::UNIX', '-e', `$|=1; ${script}; <STDIN>`]);
  const line = await until(() => /.*\n/.exec(child.output.stdout)?.[0].trim());
  return { child, pid: child.pid, line };
}

const listenOn = (host: string) =>
  `$s = IO::Socket::IP->new(LocalHost => '${host}', Listen => 5, V6Only => 0) or die; print $s->sockport, "\\n"`;
const LISTEN_UNIX = `$s = IO::Socket::UNIX->new(Local => 's.sock', Listen => 5) or die; print "s.sock\\n"`;
const ACCEPT = '$c = $s->accept; print "accepted\\n"';
const dial = (address: string) =>
  `$c = ${Number(address) ? `IO::Socket::IP->new('127.0.0.1:${address}')` : `IO::Socket::UNIX->new('${address}')`} or die; print "connected\\n"`;

describe.for(Object.keys(READERS))('%s', (reader) => {
  const read = READERS[reader];

  test.for([
    ['TCP', listenOn('127.0.0.1'), ACCEPT],
    ['TCP, not yet accepted', listenOn('0.0.0.0'), ''],
    ['IPv4 to an IPv6 listener', listenOn('::'), ACCEPT],
    ['a Unix socket', LISTEN_UNIX, ACCEPT],
    ['a Unix socket, not yet accepted', LISTEN_UNIX, ''],
  ])('a client counts until it hangs up: %s', async ([, listen, accept]) => {
    const box = new Box();
    const server = await perl(box, `${listen}; ${accept}`);
    const ports = Number(server.line) ? [Number(server.line)] : [];
    expect(read([server.pid])).toEqual(new Map([[server.pid, { ports, clients: [] }]]));

    const client = await perl(box, dial(server.line));
    if (accept) await until(() => server.child.output.stdout.includes('accepted'));
    expect(read([server.pid]).get(server.pid)).toEqual({ ports, clients: ['outside'] });
    const canName = ports.length > 0 || reader === 'this system';
    const together = read([server.pid, client.pid]);
    expect(together).toEqual(new Map([[server.pid, { ports, clients: [canName ? client.pid : 'outside'] }]]));

    client.child.stdin.end();
    await client.child.done;
    await until(() => read([server.pid]).get(server.pid).clients.length === 0);
  });

  test.for([
    ['TCP', listenOn('127.0.0.1')],
    ['a Unix socket', LISTEN_UNIX],
  ])('a connection that a forked worker holds counts for the listener too: %s', async ([, listen]) => {
    const box = new Box();
    const server = await perl(box, `${listen}; $c = $s->accept; $w = fork; close($w ? $c : $s); print "w$w\\n" if $w`);
    await perl(box, dial(server.line));
    const worker = await until(() => Number(/w(\d+)/.exec(server.child.output.stdout)?.[1]));
    onTestFinished(() => dispose(worker));
    await until(() => read([server.pid, worker]).get(worker).ports.length === 0);
    const found = read([server.pid, worker]);
    expect([found.get(server.pid).clients, found.get(worker).clients]).toEqual([['outside'], ['outside']]);
  });

  test('a socketpair, standard streams and a connection of its own do not make a server', async () => {
    const box = new Box();
    const outside = createServer().listen(box.path('s.sock'));
    onTestFinished(() => void outside.close());
    const { pid } = await perl(box, `socketpair(A, B, 1, 1, 0) or die; ${dial('s.sock')}`);
    expect(read([pid])).toEqual(new Map());
  });
});

test('two listeners with one relative path have their own clients', async () => {
  const [box, other] = [new Box(), new Box()];
  const [used, idle] = await Promise.all([perl(box, `${LISTEN_UNIX}; ${ACCEPT}`), perl(other, LISTEN_UNIX)]);
  const client = connect(box.path('s.sock'));
  onTestFinished(() => void client.destroy());
  await until(() => used.child.output.stdout.includes('accepted'));
  const found = source.servers([used.pid, idle.pid]);
  expect([found.get(used.pid).clients, found.get(idle.pid).clients]).toEqual([['outside'], []]);
});

test('a client in a network namespace of its own counts', async (context) => {
  const box = new Box();
  need(context, which('unshare') && (await box.run(['unshare', '-rn', 'true'])).status === 0, 'network namespaces');
  const server = await perl(box, `${LISTEN_UNIX}; ${ACCEPT}`);
  box.start(['unshare', '-rn', 'perl', '-MIO::Socket::UNIX', '-e', `${dial('s.sock')}; <STDIN>`]);
  await until(() => server.child.output.stdout.includes('accepted'));
  expect(source.servers([server.pid]).get(server.pid).clients).toEqual(['outside']);
});

test('the two ends of a pipe, and of a socketpair, have one id', async () => {
  const box = new Box();
  box.start(['sh', '-c', `sh -c 'echo $$ >writer; exec cat' | sh -c 'echo $$ >reader; exec cat >/dev/null'`]);
  const [writer, reader] = await Promise.all([box.pid('writer'), box.pid('reader')]);
  const at = (pid: number, fd: number) =>
    source
      .streams([pid])
      .get(pid)
      .find((stream) => stream.fd === fd);
  await until(() => !at(reader, 1) && at(writer, 1).id === at(reader, 0).id);
  expect(at(reader, 0).kind).toBe('pipe');

  const first = spawn('cat');
  const second = spawn('cat', { stdio: [first.stdout, 'ignore', 'ignore'] });
  onTestFinished(() => void first.stdin.end());
  await once(second, 'spawn');
  expect(at(second.pid, 0)).toEqual({ ...at(first.pid, 1), fd: 0, kind: 'socket' });
  expect(at(first.pid, 0).id).not.toBe(at(first.pid, 1).id);
});

test.for([
  ['TCP, which the server hangs up', listenOn('127.0.0.1'), 'close $c', '<$c>'],
  ['TCP, which the client hangs up', listenOn('::'), '<$c>; close $c', ''],
  ['a Unix socket', LISTEN_UNIX.replaceAll("'s.sock'", '"$ENV{HOME}/../work/s.sock"'), 'close $c', '<$c>'],
])('each short request leaves a trace of its own: %s', async ([, listen, serve, request]) => {
  const box = new Box();
  const server = await perl(box, `${listen}; while ($c = $s->accept) { ${serve} }`);
  const read = () => source.servers([server.pid]).get(server.pid);
  expect(read()).toMatchObject({ open: [], closed: [] });
  expect(source.listeners()).toContain(read().addresses[0]);
  const seen = new Set<string>();
  for (const count of [1, 2]) {
    await perl(box, `select(undef, undef, undef, 0.02); ${dial(server.line)}; ${request}; close $c`);
    await until(() => read().closed.reduce((all, key) => all.add(key), seen).size === count || read().hidesRequests);
  }
  expect(read().clients).toEqual([]);
});
