// The client's side of the protocol, for the stand-in's broker and its tasks.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

/** Requests that are open when the other side goes are rejected. A later one waits for ever, as in the plugin. */
export function converse(input, output) {
  const open = new Map();
  let serial = 0;
  const connection = {
    onNotification() {},
    close: () => output.end(),
    request: (method, params = {}) =>
      new Promise((resolve, reject) => {
        open.set(++serial, { resolve, reject });
        output.write(`${JSON.stringify({ id: serial, method, params })}\n`);
      }),
  };
  const rejectAll = (error) => {
    for (const { reject } of open.values()) reject(error);
  };
  output.on('error', () => {});
  createInterface({ input })
    .on('error', rejectAll)
    .on('close', () => rejectAll(new Error('the connection closed')))
    .on('line', (line) => {
      const message = JSON.parse(line);
      if (message.id === undefined) connection.onNotification(message);
      else if (message.error) open.get(message.id).reject(message.error);
      else open.get(message.id).resolve(message.result);
    });
  return connection;
}

/** Codex gets this process's environment, and keeps it. */
export async function startCodex(variables = {}) {
  const script = fileURLToPath(new URL('codex.mjs', import.meta.url));
  const env = { ...process.env, ...variables };
  const codex = spawn(process.execPath, [script], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const connection = converse(codex.stdout, codex.stdin);
  await connection.request('initialize');
  return connection;
}
