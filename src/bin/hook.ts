// `berth hook AGENT`, for the firings that the supervisor does not serve.
import { AGENTS } from '../agents/index.js';
import { ask } from '../base/protocol/connect.js';
import { errorMessage } from '../system/errors.js';
import { currentDirectory } from '../system/paths.js';
import { say } from '../system/printable.js';
import { ownVariables } from '../system/variables.js';

const INPUT_WAIT_MS = 500;
const MAX_INPUT_BYTES = 16 * 1024 * 1024;

function input(): Promise<string> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (): void => {
      clearTimeout(timer);
      process.stdin.destroy();
      resolve(Buffer.concat(chunks).toString());
    };
    // By way of setImmediate, so that input which is there already wins even on a machine too busy to keep time.
    const timer = setTimeout(() => setImmediate(finish), INPUT_WAIT_MS);
    process.stdin.on('end', finish).on('error', finish);
    process.stdin.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_INPUT_BYTES) finish();
    });
  });
}

async function main(): Promise<void> {
  const [agent = '', ...args] = process.argv.slice(3);
  const found = AGENTS.find(({ name }) => name === agent);
  if (!found)
    throw new Error(`there is no hook for "${agent}". Use one of ${AGENTS.map(({ name }) => name).join(', ')}.`);
  const hook = await found.loadHook();
  const output = await hook({
    args,
    input: await input(),
    pid: process.pid,
    env: ownVariables(),
    cwd: currentDirectory(),
    ask: (op, params, timeoutMs) => ask(op, params, { timeoutMs }),
    leaveSupervisor(): void {},
    isInSupervisor: false,
  });
  if (output) process.stdout.on('error', () => {}).write(output);
}

// A hook that fails could block the agent, so the status is 0 whatever happens.
main().catch((error: unknown) => say(errorMessage(error)));
