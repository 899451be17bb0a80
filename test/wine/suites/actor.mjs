// A stand-in for an agent or one of its processes: actor.mjs NAME STEPS. It takes the steps, writes NAME.pid, and
// stays until a step says `exit` or its test is over.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [name, encoded] = process.argv.slice(2);
const held = [];
setInterval(() => existsSync('over') && process.exit(0), 200);

function detach([program, ...args], env = process.env) {
  spawn(program, args, { env, detached: true, stdio: 'ignore' }).unref();
}

const STEPS = {
  detach,
  /** With no variables, so that only a job can tell whose it is. */
  bare: (argv) => detach(argv, {}),
  run: ([program, ...args]) => spawnSync(program, args, { stdio: 'inherit' }),
  /** Does what shell/git-bash.sh does under Git Bash before it starts its command. */
  call(number) {
    const { BERTH_STATE, BERTH_SESSION } = process.env;
    writeFileSync(join(BERTH_STATE, 'sessions', BERTH_SESSION, 'calls', String(number)), `start ${process.pid}\n`);
    process.env.BERTH_CALL = String(number);
  },
  allocate: (mebibytes) => held.push(Buffer.alloc(mebibytes * 2 ** 20, 1)),
  async await(file) {
    while (!existsSync(file)) await sleep(50);
  },
  serve: () =>
    createServer((socket) => socket.on('error', () => {}).write(`${process.pid}\n`)).listen(
      process.env.BERTH_BROKER_SOCKET,
    ),
  listen: (file) =>
    createServer().listen(0, '127.0.0.1', function () {
      writeFileSync(file, String(this.address().port));
    }),
  exit: (status) => process.exit(status),
};

for (const [step, argument] of JSON.parse(Buffer.from(encoded, 'base64url'))) await STEPS[step](argument);
writeFileSync(`${name}.pid`, String(process.pid));
