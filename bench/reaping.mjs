import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BERTH, scratch, until } from './measure.mjs';
import { alive } from './proc.mjs';

const AGENT = `a=$(setsid env -i sleep 60 >/dev/null & echo $!); b=$(trap '' TERM; setsid sleep 60 >/dev/null & echo $!)
echo $$ $a $b; read -r line`;

async function timeEnding(box, ending, target) {
  const run = box.start([...BERTH, 'run', '--no-env', 'sh', '-c', AGENT], ['pipe', 'pipe', 'ignore']);
  const [agent, ...leftovers] = String(await once(run.stdout, 'data'))
    .split(' ')
    .map(Number);
  await sleep(500);
  if (![agent, ...leftovers].every(alive)) throw new Error('The session ended too early');
  const began = performance.now();
  if (ending === 'exit') run.stdin.end();
  else process.kill(target === 'agent' ? agent : run.pid, ending);
  const times = await Promise.all(
    leftovers.map((pid) => until(() => !alive(pid)).then(() => performance.now() - began)),
  );
  run.stdin.destroy();
  return times;
}

export default async function () {
  const box = scratch();
  const times = [];
  for (const ending of ['exit', 'SIGTERM', 'SIGHUP', 'SIGKILL']) {
    for (const target of ['agent', 'launcher']) times.push(await timeEnding(box, ending, target));
  }
  box.close();
  const worst = (index) => Math.max(...times.map((pair) => pair[index]));
  return [
    { name: 'A leftover that obeys TERM is gone, at worst', value: worst(0), unit: 'ms', target: 100 },
    { name: 'One that ignores TERM is gone, at worst', value: worst(1), unit: 'ms', target: 3000 },
  ];
}
