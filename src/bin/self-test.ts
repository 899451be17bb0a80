// The known process that the self-test reads. It answers each line of input with one of JSON, and exits when that ends.
import { once } from 'node:events';
import { openSync, rmSync, writeSync } from 'node:fs';
import { type AddressInfo, createServer, type ListenOptions, type Server } from 'node:net';
import { createInterface } from 'node:readline';
import { type Answer, COMPUTE_MS, GROWTH_BYTES, type Request, WRITE_BYTES } from '../system/self-test/requests.js';

const [folder = '', file = '', socket = ''] = process.argv.slice(3);
const output = openSync(file, 'w');
const held: Buffer[] = [];

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Nothing if it may not listen there, as in a sandbox without a network. */
async function listen(where: ListenOptions): Promise<Server | undefined> {
  const server = createServer((client) => client.on('error', () => {}).write('\n')).listen(where);
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}

const WORK: Record<Request, () => unknown> = {
  answer: () => undefined,
  grow: () => held.push(Buffer.alloc(GROWTH_BYTES, 1)),
  write: () => writeSync(output, Buffer.alloc(WRITE_BYTES, 1)),
  compute(): void {
    for (const end = cpuMs() + COMPUTE_MS; cpuMs() < end; );
  },
};

async function serve(): Promise<void> {
  const [tcp] = await Promise.all([listen({ host: '127.0.0.1', port: 0 }), listen({ path: socket })]);
  const port = (tcp?.address() as AddressInfo | undefined)?.port;
  for await (const request of createInterface(process.stdin)) {
    WORK[request as Request]();
    const answer: Answer = { pid: process.pid, ppid: process.ppid, port, cpuMs: cpuMs() };
    writeSync(1, `${JSON.stringify(answer)}\n`);
  }
}

// Whoever started it may have been killed, and then nobody else removes the folder.
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
void serve().finally(() => process.exit());
