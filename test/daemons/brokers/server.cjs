// A broker for the tests. It notes its start in $STARTS, echoes lines, and behaves as its arguments say.
const { spawn } = require('node:child_process');
const { appendFileSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:net');
const { createInterface } = require('node:readline');

const has = (trait) => process.argv.includes(trait);
const note = (text) => appendFileSync(`${process.env.STARTS}.notes`, `${text}\n`);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const held = [];

appendFileSync(process.env.STARTS, `${process.pid}\n`);
process.on('SIGTERM', () => {
  note('TERM');
  if (!has('deaf')) process.exit(0);
});
if (has('child')) {
  // A double fork into a new session with an empty environment, which ignores TERM.
  const script = `trap '' TERM; sleep 600 & echo $! > "$0"`;
  spawn('/bin/sh', ['-c', script, `${process.env.STARTS}.child`], { detached: true, stdio: 'ignore', env: {} });
}

const COMMANDS = {
  bye() {
    note('bye');
    process.exit(0);
  },
  block: (ms) => block(Number(ms)),
  env: (file) => writeFileSync(file, JSON.stringify(process.env)),
  grow: (mib) => held.push(Buffer.alloc(Number(mib) << 20, 1)),
  fork(count) {
    for (let made = 0; made < Number(count); made++) spawn('sleep', ['600']).on('error', () => {});
  },
  say: (text, times = 1) => console.log(`${text}\n`.repeat(Number(times)).trimEnd()),
};

function serve(socket) {
  socket.on('error', () => {});
  if (has('deaf')) return held.push(socket);
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => {
      const [verb, ...words] = line.split(' ');
      COMMANDS[verb]?.(...words);
      socket.write(`${process.pid}\n`);
    });
}

const listen = () => createServer({ pauseOnConnect: has('deaf') }, serve).listen(process.env.BERTH_BROKER_SOCKET);
setTimeout(listen, has('slow') ? 1000 : 0);
