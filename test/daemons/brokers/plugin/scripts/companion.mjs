// Stands in for the rest of codex-plugin-cc, faults included. `task [FILE]` runs a turn, which lasts until FILE exists.
// `background FILE` does that in a detached worker, as a job of the conversation that CONVERSATION names. `end` is the
// SessionEnd hook, and `where` prints the path of the broker's record. RACE makes a task miss the record.
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { converse, startCodex } from './connection.mjs';

const [verb, until] = process.argv.slice(2);
const top = spawnSync('git', ['rev-parse', '--show-toplevel'], { encoding: 'utf8' }).stdout?.trim();
const cwd = fs.realpathSync(top || process.cwd());
const data = process.env.CLAUDE_PLUGIN_DATA;
const root = data ? join(data, 'state') : join(tmpdir(), 'codex-companion');
const slug = basename(cwd)
  .split(/[^A-Za-z0-9._-]+/)
  .join('-');
const file = join(root, `${slug}-${createHash('sha256').update(cwd).digest('hex').slice(0, 16)}`, 'broker.json');
const jobs = join(dirname(file), `jobs-${process.env.CONVERSATION}`);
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

function connect(record) {
  const socket = createConnection(socketOf(record));
  return converse(socket, socket);
}

/** If the connection closes during the turn, this never settles, and the process exits with 0 and no result. */
async function runTurn(connection) {
  try {
    await connection.request('initialize');
    const threadId = (await connection.request('thread/start')).thread.id;
    const completed = new Promise((settle) => {
      connection.onNotification = ({ method, params }) => {
        if (method === 'turn/completed' && params.threadId === threadId) settle(params.turn.result);
      };
    });
    await connection.request('turn/start', { threadId, until: until && resolve(until), prompt: 'é'.repeat(300_000) });
    console.log(JSON.stringify(await completed));
  } finally {
    connection.close();
  }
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
  // The plugin waits 2 s, which would make the tests depend on the machine's load.
  const deadline = Date.now() + Number(process.env.BROKER_WAIT_MS ?? 300_000);
  while (!(await accepts(record))) {
    if (Date.now() >= deadline) return tearDown(record);
    await sleep(25);
  }
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(record, null, 2));
  return record;
}

async function task(known) {
  if (known && !(await accepts(known))) return task(tearDown(known));
  const record = known ?? (await startBroker());
  if (!record) return runTurn(await startCodex());
  await runTurn(connect(record)).catch(async (error) => {
    if (![-32001, 'ENOENT', 'ECONNREFUSED'].includes(error.code)) throw error;
    await runTurn(await startCodex());
  });
}

function background() {
  const worker = spawn(process.execPath, [process.argv[1], 'task', until], { detached: true, stdio: 'ignore' });
  worker.unref();
  fs.mkdirSync(jobs, { recursive: true });
  fs.writeFileSync(join(jobs, String(worker.pid)), '');
  console.log(worker.pid);
}

/** It sends no interrupt: only the broker's shutdown stops the workers' turns. */
async function end(record) {
  if (record) {
    const connection = connect(record);
    await connection.request('broker/shutdown').catch(() => {});
    connection.close();
  }
  for (const pid of quietly(() => fs.readdirSync(jobs)) ?? []) quietly(() => process.kill(-pid, 'SIGTERM'));
  fs.rmSync(jobs, { recursive: true, force: true });
  if (Number.isFinite(record?.pid)) quietly(() => process.kill(-record.pid, 'SIGTERM'));
  if (record) tearDown(record);
}

const where = () => console.log(file);
const recorded = process.env.RACE ? undefined : quietly(() => JSON.parse(fs.readFileSync(file, 'utf8')));
void { task, background, end, where }[verb](recorded);
