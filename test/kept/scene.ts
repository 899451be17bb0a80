import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { type Box, until } from '../support/box.js';

// peer NAME [LISTEN_ON] [CONNECT_TO]: an echo server, a client of another such server, or both. `tcp` is any free port.
const PEER = `const net = require('node:net');
const fs = require('node:fs');
const [name, listenOn, connectTo] = process.argv.slice(2);
const ready = () => fs.writeFileSync(name, String(process.pid));
const addressOf = (other) => JSON.parse(fs.readFileSync(other + '.address', 'utf8'));
function dial() {
  if (!connectTo) return ready();
  if (!fs.existsSync(connectTo + '.address')) return setTimeout(dial, 20);
  net.connect(addressOf(connectTo), ready).on('error', () => {});
}
process.on('SIGUSR2', () => { globalThis.held = Buffer.alloc(300 << 20, 1); });
const server = net.createServer((socket) => socket.on('error', () => {}).pipe(socket));
server.listen(listenOn === 'tcp' ? { port: 0, host: '127.0.0.1' } : { path: listenOn }, () => {
  const address = listenOn === 'tcp' ? { port: server.address().port, host: '127.0.0.1' } : { path: process.cwd() + '/' + listenOn };
  fs.writeFileSync(name + '.tmp', JSON.stringify(address));
  fs.renameSync(name + '.tmp', name + '.address');
  dial();
});`;

/** A command that starts a server in the background. The file `name` gets its pid once it is ready. */
export function peer(box: Box, name: string, listenOn = 'tcp', connectTo = ''): string {
  box.write(`${name}.cjs`, PEER);
  return `node ${name}.cjs ${name} ${listenOn} ${connectTo} >/dev/null 2>&1`;
}

export const call = (script: string) => `"$BERTH_SHELL" -c '${script}'`;

export const addressOf = (box: Box, name: string) => until(() => JSON.parse(box.read(`${name}.address`)));

/** The user's own connection to a server. */
export async function clientOf(box: Box, name: string) {
  const socket = connect(await addressOf(box, name)).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const echo = async (text: string) => {
    socket.write(text);
    const [answer] = await Promise.race([once(socket, 'data'), once(socket, 'close')]);
    return String(answer);
  };
  await echo('hello');
  return { echo, hangUp: () => socket.destroy() };
}
