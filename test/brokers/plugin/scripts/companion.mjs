// Stands in for the rest of codex-plugin-cc, faults included: `task [FILE]` runs a turn, which lasts until FILE exists,
// `end` is its SessionEnd hook, and `where` prints the path of its record. RACE makes a task miss the record.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const [verb, until] = process.argv.slice(2);
const cwd = process.cwd();
const data = process.env.CLAUDE_PLUGIN_DATA;
const root = data ? join(data, 'state') : join(tmpdir(), 'codex-companion');
const slug = basename(cwd)
  .split(/[^A-Za-z0-9._-]+/)
  .join('-');
const file = join(root, `${slug}-${createHash('sha256').update(cwd).digest('hex').slice(0, 16)}`, 'broker.json');
const socketOf = ({ endpoint }) => endpoint.slice('unix:'.length);

function quietly(action) {
  try {
    return action();
  } catch {}
}

function accepts(record) {
  return new Promise((settle) => {
    const socket = createConnection(socketOf(record), () => settle(!!socket.end())).on('error', () => settle(false));
  });
}

async function converse(record, ...requests) {
  const socket = createConnection(socketOf(record));
  const replies = createInterface({ input: socket })[Symbol.asyncIterator]();
  let reply;
  for (const [index, [method, params = {}]] of requests.entries()) {
    socket.write(`${JSON.stringify({ id: index + 1, method, params })}\n`);
    reply = JSON.parse((await replies.next()).value);
  }
  socket.end();
  return reply;
}

function tearDown(record) {
  for (const path of [record.pidFile, record.logFile, socketOf(record)]) quietly(() => fs.unlinkSync(path));
  quietly(() => fs.rmdirSync(record.sessionDir));
  fs.rmSync(file, { force: true });
}

async function startBroker() {
  const sessionDir = fs.mkdtempSync(join(tmpdir(), 'cxc-'));
  const [socket, pidFile, logFile] = ['sock', 'pid', 'log'].map((suffix) => join(sessionDir, `broker.${suffix}`));
  const endpoint = `unix:${socket}`;
  const log = fs.openSync(logFile, 'a');
  const script = fileURLToPath(new URL('app-server-broker.mjs', import.meta.url));
  const words = [script, 'serve', '--endpoint', endpoint, '--cwd', cwd, '--pid-file', pidFile];
  const child = spawn(process.execPath, words, { detached: true, stdio: ['ignore', log, log] });
  child.unref();
  const record = { endpoint, pidFile, logFile, sessionDir, pid: child.pid };
  while (!(await accepts(record))) await sleep(25);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(record, null, 2));
  return record;
}

let record = process.env.RACE ? undefined : quietly(() => JSON.parse(fs.readFileSync(file, 'utf8')));
if (verb === 'where') console.log(file);
else if (verb === 'end' && record) {
  await converse(record, ['broker/shutdown']).catch(() => {});
  if (Number.isFinite(record.pid)) quietly(() => process.kill(-record.pid, 'SIGTERM'));
  tearDown(record);
} else if (verb === 'task') {
  if (record && !(await accepts(record))) record = tearDown(record);
  const turn = ['turn/start', { until: until && resolve(until), prompt: 'é'.repeat(300_000) }];
  console.log(JSON.stringify((await converse(record ?? (await startBroker()), ['initialize'], turn)).result));
}
