// Gives one task to three agents at once, each with a memory limit and a time limit, and says how each ended.
//
//   node harness.mjs "Fix the failing test" [TIMEOUT]
import { run } from 'berth-supervisor';

const [task, timeout = '20m'] = process.argv.slice(2);
const agents = {
  claude: ['claude', '-p', task, '--allowedTools', 'Bash'],
  codex: ['codex', 'exec', '--skip-git-repo-check', task],
  opencode: ['opencode', 'run', task],
};

const interrupted = new AbortController();
process.on('SIGINT', () => interrupted.abort());

async function work([name, argv]) {
  const session = run(argv, { name, callMemory: '1G', treeMemory: '2G', timeout, signal: interrupted.signal });
  console.log(`${name} started as session ${session.id}`);
  session.stdout.on('data', (text) => console.log(`${name}> ${String(text).trimEnd()}`));

  const { status, signal, calls, peakMemory, actions } = await session;
  const ending = status === 124 ? 'ran out of time' : signal ? `was ended by ${signal}` : `exited with ${status}`;
  console.log(`${name} ${ending}. Calls: ${calls}. Peak: ${Math.round(peakMemory / 2 ** 20)} MiB`);
  for (const { message } of actions) console.log(`${name}: ${message}`);
}

await Promise.all(Object.entries(agents).map(work));
