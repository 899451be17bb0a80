// Stands in for codex-plugin-cc's broker: one JSON object a line, one turn at a time, and a shutdown that is obeyed
// whoever is in the middle of a turn. A turn lasts until the file that it names exists.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const { values } = parseArgs({ allowPositionals: true, options: { endpoint: text, cwd: text, 'pid-file': text } });
const path = values.endpoint.replace(/^unix:/, '');
writeFileSync(values['pid-file'], `${process.pid}\n`);
appendFileSync(process.env.STARTS, `${process.pid}\n`);
const codex = spawn('sh', ['-c', process.env.CODEX_COMMAND ?? 'exec cat'], { stdio: ['pipe', 'ignore', 'ignore'] });
let busy = false;

function leave(cause) {
  appendFileSync(`${process.env.STARTS}.notes`, `${cause}\n`);
  for (const file of [path, values['pid-file']]) rmSync(file, { force: true });
  process.exit(0);
}

async function answer({ method, params }, socket) {
  if (method === 'initialize') return { result: { userAgent: 'codex-companion-broker' } };
  if (method === 'broker/shutdown') {
    setImmediate(leave, 'shutdown');
    return { result: {} };
  }
  if (busy) return { error: { code: -32001 } };
  busy = true;
  if (params.until) writeFileSync(`${params.until}.begun`, String(process.pid));
  while (params.until && !existsSync(params.until) && !socket.destroyed) await sleep(25);
  busy = false;
  return { result: { pid: process.pid, codex: codex.pid, length: params.prompt.length } };
}

process.on('SIGTERM', () => leave('TERM'));
createServer((socket) => {
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', async (line) => {
      const request = JSON.parse(line);
      socket.write(`${JSON.stringify({ id: request.id, ...(await answer(request, socket)) })}\n`);
    });
  socket.on('error', () => {});
}).listen(path);
