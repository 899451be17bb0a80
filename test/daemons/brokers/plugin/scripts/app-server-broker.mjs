// Stands in for codex-plugin-cc's broker, faults included. It passes one client at a time on to Codex, forgets a turn
// whose client has gone, outlives a Codex that dies, and obeys a shutdown whoever is in the middle of a turn.
import { spawn } from 'node:child_process';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { startCodex } from './connection.mjs';

const text = { type: 'string' };
const { values } = parseArgs({ allowPositionals: true, options: { endpoint: text, cwd: text, 'pid-file': text } });
const path = values.endpoint.replace(/^unix:/, '');
writeFileSync(values['pid-file'], `${process.pid}\n`);
appendFileSync(process.env.STARTS, `${process.pid}\n`);
if (process.env.CODEX_COMMAND) spawn('sh', ['-c', process.env.CODEX_COMMAND], { stdio: ['pipe', 'ignore', 'ignore'] });
const codex = await startCodex({ BROKER_PID: String(process.pid) });
/** The client whose request is open, and the one whose turn is under way. */
let asking;
let streaming;

const send = (socket, message) => socket?.writable && socket.write(`${JSON.stringify(message)}\n`);

codex.onNotification = (message) => {
  send(asking ?? streaming?.socket, message);
  if (message.method === 'turn/completed' && message.params.threadId === streaming?.threadId) streaming = undefined;
};

function leave(cause) {
  appendFileSync(`${process.env.STARTS}.notes`, `${cause}\n`);
  for (const file of [path, values['pid-file']]) rmSync(file, { force: true });
  process.exit(0);
}

async function answer({ method, params }, socket) {
  if (method === 'initialize') return { userAgent: 'codex-companion-broker' };
  if (method === 'broker/shutdown') {
    if (!process.env.IGNORE_SHUTDOWN) setImmediate(leave, 'shutdown');
    return {};
  }
  const taken = [asking, streaming?.socket].some((other) => other && other !== socket);
  if (taken && method === 'turn/interrupt' && !asking) return codex.request(method, params);
  if (taken) throw { code: -32001, message: 'busy' };
  asking = socket;
  try {
    const result = await codex.request(method, params);
    if (method === 'turn/start') streaming = { socket, threadId: params.threadId };
    return result;
  } finally {
    if (asking === socket) asking = undefined;
  }
}

process.on('SIGTERM', () => leave('TERM'));
createServer((socket) => {
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => {
      const request = JSON.parse(line);
      if (request.id === undefined) return;
      answer(request, socket).then(
        (result) => send(socket, { id: request.id, result }),
        (error) => send(socket, { id: request.id, error }),
      );
    });
  socket.on('error', () => {});
  socket.on('close', () => {
    if (asking === socket) asking = undefined;
    if (streaming?.socket === socket) streaming = undefined;
  });
}).listen(path);
