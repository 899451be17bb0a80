import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { countSockets, listeningPorts } from '../../src/system/darwin/lsof.js';
import { Box, need, until, which } from '../support/box.js';

test("macOS's way of finding a listener's port", async (context) => {
  need(context, which('lsof'), 'lsof');
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  await until(() => listeningPorts().length);
  expect(listeningPorts()).toContainEqual({ pid: process.pid, port: server.address().port });
});

test("macOS's way of counting a socket's clients", async (context) => {
  need(context, which('lsof'), 'lsof');
  const address = new Box().path('b.sock');
  const count = (wanted: number) => until(() => countSockets([address])?.get(address) === wanted);
  const server = createServer((socket) => socket.resume()).listen(address);
  await count(1);
  const clients = [connect(address), connect(address)];
  await count(3);
  for (const client of clients) client.destroy();
  server.close();
  expect(await count(0)).toBe(true);
});
