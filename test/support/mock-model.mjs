// A scripted model on loopback, for all five agents. A prompt that contains RUN:NAME plays the scenario NAME.
// The place in a scenario is read from the conversation, so nested and concurrent agents can share one server.
//
// A step is one of:
//   'a shell command'
//   { sh, input }      the same, with more input for the shell tool
//   { tool, input }    any other tool; Codex also wants the `namespace` of an MCP tool
//   a function         awaited while the agent waits for its reply; gives one of the above, or nothing to end the turn
//
// As a program, for the guest: node mock-model.mjs PORT SCENARIOS.json RESULTS.jsonl
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { DIALECTS, SHELL_TOOLS } from './mock-dialects.mjs';

function toCall(step, tools) {
  const { sh, tool, namespace, input } = typeof step === 'string' ? { sh: step } : step;
  const id = `toolu_${randomBytes(8).toString('hex')}`;
  if (tool) return { id, name: tool, namespace, input: input ?? {} };
  const name = Object.keys(SHELL_TOOLS).find((name) => tools.includes(name));
  if (!name) throw new Error(`no shell tool among ${tools}`);
  return { id, name, input: { ...SHELL_TOOLS[name](sh), ...input } };
}

function send(response, reply, status = 200) {
  if (!Array.isArray(reply)) {
    return response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  }
  response.writeHead(status, { 'content-type': 'text/event-stream' });
  for (const event of reply) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** `onResult` hears each tool result once; `onRequest` hears every request that a model would answer. */
export async function startModel({ port = 0, stepsOf, onResult, onRequest = () => {} }) {
  const heard = new Set();
  const issuedAt = new Map();

  async function nextCall(history, tools) {
    let scenario;
    let step = 0;
    for (const { prompt, id, ...result } of history) {
      const named = [...(prompt ?? '').matchAll(/RUN:([\w-]+)/g)].at(-1);
      if (named) [scenario, step] = [named[1], 0];
      if (prompt !== undefined) continue;
      if (!heard.has(id)) onResult({ scenario, step, ms: performance.now() - issuedAt.get(id), ...result });
      heard.add(id);
      step += 1;
    }
    const planned = scenario && stepsOf(scenario)?.[step];
    const chosen = typeof planned === 'function' ? await planned() : planned;
    if (!chosen) return undefined;
    const call = toCall(chosen, tools);
    issuedAt.set(call.id, performance.now());
    return call;
  }

  const server = createServer(async (request, response) => {
    const path = request.url.split('?')[0];
    const dialect = request.method === 'POST' && DIALECTS.find((dialect) => path.endsWith(dialect.path));
    if (path.endsWith('/count_tokens')) return send(response, { input_tokens: 10 });
    if (!dialect) return send(response, { error: { type: 'not_found_error', message: path } }, 404);
    try {
      const body = await json(request);
      onRequest({ headers: request.headers, body });
      // Side requests, such as for a title, offer no tools.
      const tools = dialect.tools(body);
      const call = tools.length > 0 ? await nextCall(dialect.history(body), tools) : undefined;
      send(response, dialect.reply(call, randomBytes(8).toString('hex'), body));
    } catch (error) {
      send(response, { type: 'error', error: { type: 'invalid_request_error', message: `mock: ${error}` } }, 400);
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => void server.close().closeAllConnections(),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [port, scenarios, results] = process.argv.slice(2);
  const { url } = await startModel({
    port: Number(port),
    stepsOf: (name) => JSON.parse(readFileSync(scenarios, 'utf8'))[name],
    onResult: (result) => appendFileSync(results, `${JSON.stringify(result)}\n`),
  });
  console.log(url);
}
