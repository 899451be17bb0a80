import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { BERTH, scratch } from './measure.mjs';

const RUNS = 200;
const FORKER = fileURLToPath(new URL('../test/support/loads/forker', import.meta.url));

export default async function () {
  const box = scratch();
  const spinners = Array.from({ length: availableParallelism() }, () => spawn('perl', ['-e', 'alarm 900; 1 while 1']));
  const calls = `for run in $(seq ${RUNS / 4}); do "$BERTH_SHELL" -c '"$0" 205 0.6' "$0" 2>&1; done`;
  const fourAtOnce = `for lane in 1 2 3 4; do (${calls}) & done; wait`;
  try {
    const output = box.run([...BERTH, 'run', '--no-env', '--call-memory', '350M', 'sh', '-c', fourAtOnce, FORKER]);
    const finished = output.match(/^finished$/gm)?.length ?? 0;
    const name = `Of ${RUNS} forking commands at 60% of their cap, on a loaded machine, stopped`;
    return [{ name, value: RUNS - finished, unit: 'runs', target: 0 }];
  } finally {
    for (const spinner of spinners) spinner.kill();
    box.close();
  }
}
