// Stands in for `codex app-server`, with one JSON object a line. A turn is answered at once with its id, and lasts until
// the file that it names exists or it is interrupted, whoever is listening. Meanwhile it appends to FILE.edits.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const running = new Set();
let serial = 0;
const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

async function work(threadId, id, { until, prompt }) {
  send({ method: 'turn/started', params: { threadId, turn: { id } } });
  if (until) writeFileSync(`${until}.begun`, String(process.env.BROKER_PID ?? process.pid));
  while (until && !existsSync(until) && running.has(`${threadId} ${id}`)) {
    appendFileSync(`${until}.edits`, '.');
    await sleep(25);
  }
  const status = running.delete(`${threadId} ${id}`) ? 'completed' : 'interrupted';
  if (until) writeFileSync(`${until}.${status}`, '');
  const { BROKER_PID, OPENAI_API_KEY: key } = process.env;
  const result = { pid: BROKER_PID ? Number(BROKER_PID) : null, codex: process.pid, length: prompt.length, key };
  send({ method: 'turn/completed', params: { threadId, turn: { id, status, result } } });
}

const METHODS = {
  initialize: () => ({}),
  'thread/start': () => ({ thread: { id: `thread-${++serial}` } }),
  'turn/start'(params) {
    const id = `turn-${++serial}`;
    running.add(`${params.threadId} ${id}`);
    setTimeout(work, 25, params.threadId, id, params);
    return { turn: { id, status: 'inProgress' } };
  },
  'turn/interrupt'({ threadId, turnId }) {
    send({ method: 'thread/status/changed', params: { threadId } });
    return running.delete(`${threadId} ${turnId}`) ? {} : undefined;
  },
};

createInterface({ input: process.stdin })
  .on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = METHODS[method]?.(params);
    send(result ? { id, result } : { id, error: { code: -32600, message: `${method} was refused` } });
  })
  .on('close', () => process.exit(0));
