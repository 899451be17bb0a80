import { expect, test } from 'vitest';
import { installClients, MockEngine } from '../containers/engine.js';
import { untilListed } from '../containers/scene.js';
import { until } from '../support/box.js';
import { subjectNamed } from './subjects.js';
import { MCP_SERVER, Trial } from './trial.js';

// Codex gives an MCP server none of Berth's variables.
test.for([
  ['codex', 'run'],
  ['claude', 'run'],
  ['opencode', 'run'],
  ['pi', 'run'],
] as const)("the containers of %s's calls and MCP servers are its session's (%s)", async ([name, mode], context) => {
  const trial = await Trial.open(context, mode, name);
  const { box, agents } = trial;
  const subject = subjectNamed(name);
  installClients(box, 'docker');
  const engine = new MockEngine(box);
  box.config('[cleanup]\ngrace = "200ms"\n');
  // The mock client speaks no MCP, so a server does that beside it.
  const script = `docker run -i --name mcp tiny </dev/null >/dev/null & exec node ${box.write('../server.cjs', MCP_SERVER)}`;
  subject.addServer(box, 'sh', ['-c', script]);
  await trial.install();
  agents.steps([`docker run -d --name db tiny; ${trial.sleep(1)}`]);

  trial.start(name);
  await until(() => engine.running.length === 2, 120_000);
  await untilListed(box, 'db', 'mcp');
  process.kill(await trial.agentPid(subject), 'SIGKILL');
  await untilListed(box, 'db');
  expect(engine.running).toEqual(['db']);
});
