// The broker. It has no pid file, lock or idle timer: it listens where it is told, and Berth does the rest.
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';

let issued = 0;

createServer((socket) => {
  const lines = createInterface({ input: socket });
  // A client that vanishes must not take the others' broker along.
  for (const source of [socket, lines]) source.on('error', () => socket.destroy());
  lines.on('line', (line) => {
    if (line === 'quit') process.exit(0);
    if (line === 'next') socket.end(`${++issued}\n`);
  });
}).listen(process.env.BERTH_BROKER_SOCKET, () => console.log(`serving ${process.env.BERTH_BROKER_WORKSPACE}`));
