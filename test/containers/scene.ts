import { existsSync } from 'node:fs';
import { Box, until } from '../support/box.js';
import { installClients, MockEngine } from './engine.js';

/** A closing line waits for an engine for a little over the grace period, and on a busy machine the mock is slow. */
export const PATIENT = '[cleanup]\ngrace = "30s"\n';

export function machineWithDocker(config = PATIENT) {
  const box = new Box();
  installClients(box, 'docker', 'docker-compose');
  box.config(config);
  return { box, engine: new MockEngine(box) };
}

let sessions = 0;

/** An agent that runs `script` as one call, and `server` as it would an MCP server. It then waits to be killed. */
export async function startAgent(box: Box, script: string, { server = ':', cwd = box.cwd } = {}) {
  const ready = box.path(`ready-${sessions++}`);
  const agent = `${server} & "$BERTH_SHELL" -c "$1" && echo "$$ $BERTH_SESSION" >${ready}.new && mv ${ready}.new ${ready}; exec sleep 600`;
  const run = box.start(['berth', 'run', '--no-env', '--', 'sh', '-c', agent, 'agent', script], { cwd });
  await until(() => existsSync(ready));
  const [pid, id] = box.read(ready).trim().split(' ');
  return {
    id,
    pid: Number(pid),
    /** Resolves with the closing line. */
    async kill(): Promise<string> {
      process.kill(Number(pid), 'SIGKILL');
      return (await run.done).stderr;
    },
  };
}

export async function listed(box: Box): Promise<string[]> {
  const { containers = [] } = await box.json(['ps']);
  return containers.map(({ name }) => name).sort();
}

export const untilListed = (box: Box, ...names: string[]) =>
  until(async () => (await listed(box)).join() === names.join(), 60_000);
