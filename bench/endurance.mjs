import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { BERTH, scratch } from './measure.mjs';
import { mebibytes, supervisorOf } from './proc.mjs';

/** By then the heap and the log have reached their working sizes. */
const WARMING_CALLS = 3000;
const CALLS = 10_000;
const AGENT =
  'while read -r count; do for ((n = 0; n < count; n++)); do "$BERTH_SHELL" -c "$0" || exit; done; echo done; done';

/** Counts what could grow, before and after a session's calls. Each call runs `script`, which must succeed. */
export async function endure(box, { script, settleMs, countMore = () => ({}) }) {
  const run = box.start([...BERTH, 'run', '--no-env', 'bash', '-c', AGENT, script], ['pipe', 'pipe', 'inherit']);
  const answers = createInterface(run.stdout)[Symbol.asyncIterator]();
  async function after(calls) {
    run.stdin.write(`${calls}\n`);
    if ((await answers.next()).done) throw new Error('A call failed');
    await sleep(settleMs);
    const supervisor = supervisorOf(box);
    // Without the types, Node would follow a link into the package and count that too.
    const stored = readdirSync(box.env.BERTH_HOME, { recursive: true, withFileTypes: true });
    const files = stored.length + readdirSync(`/proc/${supervisor}/fd`).length;
    // Garbage collection moves the RSS of any one moment by a sixth. The peak is steady, and a leak would raise it.
    return { files, memory: mebibytes(supervisor, 'status', 'VmHWM'), ...countMore(supervisor) };
  }
  const counts = { before: await after(WARMING_CALLS), after: await after(CALLS) };
  run.stdin.end();
  await answers.next();
  box.close();
  return counts;
}

export function growth({ before, after }, key, figure) {
  return { ...figure, value: after[key], baseline: { name: 'before them', value: before[key] } };
}

export default async function () {
  const counts = await endure(scratch(), { script: 'true', settleMs: 2000 });
  return [
    growth(counts, 'files', { name: 'Files and descriptors, under the watchdog', unit: 'files', target: 1 }),
    growth(counts, 'memory', { name: "Supervisor's peak memory, under the watchdog", unit: 'MiB', target: 1.05 }),
  ];
}
