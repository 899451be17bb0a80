import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { servers } from '../../src/system/linux/servers.js';
import { Box } from '../support/box.js';

const exited = vi.hoisted(() => ({ pid: 0 }));
vi.mock('../../src/system/files.js', async (original) => {
  const files = await original();
  const readText = (path: string) => (path.startsWith(`/proc/${exited.pid}/`) ? undefined : files.readText(path));
  return { ...files, readText };
});

test.runIf(process.platform === 'linux')('a server is seen although a neighbour exits during the reading', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  // Its streams are sockets, so it is the first holder of one that the reading meets.
  exited.pid = new Box().start(['sleep', '300']).pid;
  expect(servers([exited.pid, process.pid]).get(process.pid)?.ports).toContain(server.address().port);
});
