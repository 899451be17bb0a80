import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { BERTH, scratch } from './measure.mjs';
import { mebibytes, supervisorOf } from './proc.mjs';

const AGENT =
  'while read -r count; do for ((n = 0; n < count; n++)); do "$BERTH_SHELL" -c true || exit; done; echo done; done';

export default async function () {
  const box = scratch();
  const run = box.start([...BERTH, 'run', '--no-env', 'bash', '-c', AGENT], ['pipe', 'pipe', 'inherit']);
  async function after(calls) {
    run.stdin.write(`${calls}\n`);
    await once(run.stdout, 'data');
    await sleep(2000);
    const supervisor = supervisorOf(box);
    const files =
      readdirSync(box.env.BERTH_HOME, { recursive: true }).length + readdirSync(`/proc/${supervisor}/fd`).length;
    return { files, memory: mebibytes(supervisor, 'status', 'VmRSS') };
  }
  // By then the heap and the log have reached their working sizes.
  const warm = await after(3000);
  const { files, memory } = await after(10_000);
  run.stdin.end();
  await once(run, 'exit');
  box.close();
  const before = (value) => ({ name: 'before them', value });
  return [
    {
      name: 'Files and descriptors after 10,000 more calls',
      value: files,
      unit: 'files',
      baseline: before(warm.files),
      target: 1,
    },
    { name: "Supervisor's memory after them", value: memory, unit: 'MiB', baseline: before(warm.memory), target: 1.05 },
  ];
}
