import { onTestFinished } from 'vitest';
import { tryLock } from '../../src/system/locks.js';
import { type Box, until } from '../support/box.js';

/** `serve.js NAME [HOST]` listens on a free port, and writes it and its pid to NAME.port and NAME. */
export function writeServer(box: Box): void {
  box.write(
    'serve.js',
    `const [name, host = '127.0.0.1'] = process.argv.slice(2), fs = require('fs');
const server = require('net').createServer().listen(0, host, () => {
  fs.writeFileSync(name + '.port', String(server.address().port));
  fs.writeFileSync(name, String(process.pid));
});
setTimeout(process.exit, 120000);`,
  );
}

export async function served(box: Box, name: string): Promise<{ pid: number; port: number }> {
  return { pid: await box.pid(name), port: Number(box.read(`${name}.port`)) };
}

/** Waits until the listing satisfies `wanted`, and returns it. */
export function listed(box: Box, wanted: (listing) => unknown, args: string[] = []) {
  return until(async () => {
    const listing = await box.json(['ps', ...args]);
    return wanted(listing) && listing;
  });
}

/** A frozen supervisor is replaced unasked after some seconds, unless somebody has the lock for that. */
export async function holdOffReplacement(box: Box) {
  const { state } = await box.json(['daemon', 'status']);
  let lock = await until(() => tryLock(`${state}/replace.lock`));
  const release = () => {
    lock?.release();
    lock = undefined;
  };
  onTestFinished(release);
  return { release };
}
