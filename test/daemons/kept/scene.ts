import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { plantInSupervisor } from '../../supervisor/planted.js';
import { type Box, until } from '../../support/box.js';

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
const listen = () => server.listen(listenOn === 'tcp' ? { port: 0, host: '127.0.0.1' } : { path: listenOn });
// A request to another test's server stays in the kernel's table for a minute, and would count for this one.
const isUsed = (port) => new RegExp(':' + port.toString(16).padStart(4, '0') + ' (.{13} )?06 ', 'i').test(fs.readFileSync('/proc/net/tcp', 'utf8'));
listen().on('listening', () => {
  if (listenOn === 'tcp' && fs.existsSync('/proc/net/tcp') && isUsed(server.address().port)) return server.close(listen);
  const address = listenOn === 'tcp' ? { port: server.address().port, host: '127.0.0.1' } : { path: require('node:path').resolve(listenOn) };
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

/** A short request: it connects, is answered and hangs up. */
export async function request(box: Box, name: string): Promise<void> {
  const socket = connect(await addressOf(box, name)).end('hello');
  await once(socket.resume(), 'close');
}

export async function entryNamed(box: Box, name: string) {
  return (await box.json(['ps'])).kept.find((entry) => entry.name === name);
}

export const minutesLeft = ({ until }: { until: string }) => Math.round((Date.parse(until) - Date.now()) / 60_000);

/** Gives a function that sets the supervisor's wall clock ahead by some minutes. Start it with the box's own `berth`. */
export function steppableClock(box: Box): (minutes: number) => void {
  const file = JSON.stringify(box.write('../clock', '0'));
  plantInSupervisor(
    box,
    `const real = Date.now; Date.now = () => real() + Number(require('fs').readFileSync(${file}, 'utf8'));`,
  );
  return (minutes) => renameSync(box.write('../next', String(minutes * 60_000)), box.path('../clock'));
}
