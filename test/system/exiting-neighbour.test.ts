import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { servers } from '../../src/system/sockets.js';
import { Box } from '../support/box.js';

const exited = vi.hoisted(() => ({ pid: 0 }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const readFileSync = (path, options) =>
    fs.readFileSync(String(path).replace(`/proc/${exited.pid}/`, '/proc/0/'), options);
  return { ...fs, readFileSync };
});

test.runIf(process.platform === 'linux')('a server is seen although a neighbour exits during the reading', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  // Its streams are sockets, so it is the first holder of one that the reading meets.
  exited.pid = new Box().start(['sleep', '300']).pid;
  expect(servers([exited.pid, process.pid]).get(process.pid)?.ports).toContain(server.address().port);
});
