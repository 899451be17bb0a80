// What finding a running broker costs a hook, from outside a session and from inside one, and what a start costs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BERTH, interleave, scratch } from './measure.mjs';

const SERVER = [process.execPath, '-e', "require('net').createServer().listen(process.env.BERTH_BROKER_SOCKET)"];
const ENSURE = [...BERTH, 'broker', 'ensure', 'bench', '--', ...SERVER];
const BARE = [process.execPath, '-e', '0'];
const ROUNDS = 60;

// In a session the supervisor must also find out whose the caller is.
const AGENT = `
import { execFileSync } from 'node:child_process';
import { interleave } from ${JSON.stringify(new URL('measure.mjs', import.meta.url).href)};
const run = ([program, ...args]) => () => execFileSync(program, args);
const cases = { ensure: run(${JSON.stringify(ENSURE)}), bare: run(${JSON.stringify(BARE)}) };
console.log(JSON.stringify(await interleave(cases, ${ROUNDS})));`;

function figure(name, { ensure, bare }, target) {
  return { name, value: ensure, unit: 'ms', baseline: { name: 'node -e 0', value: bare }, target };
}

export default async function () {
  const { home, run, close } = scratch();
  const bare = () => run(BARE);
  const stop = () => run([...BERTH, 'broker', 'stop', 'bench']);
  run(ENSURE);
  const outside = await interleave({ ensure: () => run(ENSURE), bare }, ROUNDS);
  const cold = await interleave({ stop, ensure: () => run(ENSURE), bare }, 10);
  writeFileSync(join(home, 'agent.mjs'), AGENT);
  const inside = JSON.parse(run([...BERTH, 'run', '--no-env', '--', process.execPath, 'agent.mjs']));
  run(ENSURE);
  stop();
  close();
  return [
    figure('Warm `broker ensure`', outside, 2),
    figure('Warm `broker ensure` in a session', inside, 2),
    figure('`broker ensure` that starts a Node broker', cold),
  ];
}
