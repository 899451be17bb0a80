import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BERTH, interleave, scratch, until } from './measure.mjs';
import { alive, commandOf, cpuMs, mebibytes, parentOf, pids, supervisorOf } from './proc.mjs';

const SESSIONS = 50;
const WINDOW_MS = 20_000;

/** Each session has `each` processes in one live call, or no call if that is zero. */
async function startSessions(box, count, each) {
  const call = `for ((n = 1; n < ${each}; n++)); do sleep 600 & done; echo $AGENT; exec sleep 600`;
  const agent = each
    ? ['sh', '-c', 'AGENT=$$ "$BERTH_SHELL" -c "$0"; :', call]
    : ['sh', '-c', 'echo $$; exec sleep 600'];
  const agents = [];
  while (agents.length < count) {
    const run = box.start([...BERTH, 'run', '--no-env', ...agent], ['ignore', 'pipe', 'ignore']);
    agents.push(Number(await once(run.stdout, 'data')));
  }
  return agents;
}

async function cpuPercent(pid) {
  await sleep(3000);
  const before = cpuMs(pid);
  await sleep(WINDOW_MS);
  return (100 * (cpuMs(pid) - before)) / WINDOW_MS;
}

async function killAll(agents) {
  const launchers = agents.map(parentOf);
  const sleepers = pids().filter((pid) => commandOf(pid) === 'sleep 600 ');
  const began = performance.now();
  for (const agent of agents) process.kill(agent, 'SIGKILL');
  await until(() => !sleepers.some(alive));
  const reapMs = performance.now() - began;
  await until(() => !launchers.some(alive));
  return { reapMs, count: sleepers.length };
}

async function underLoad(each) {
  const box = scratch();
  const agents = await startSessions(box, SESSIONS, each);
  const supervisor = supervisorOf(box);
  const cpu = await cpuPercent(supervisor);
  const helpers = pids().filter(
    (pid) =>
      pid !== supervisor &&
      (agents.some((agent) => parentOf(agent) === pid) || /berth-call|berth-helper/.test(commandOf(pid))),
  );
  const helperMemory = helpers.reduce((total, pid) => total + mebibytes(pid, 'smaps_rollup', 'Pss'), 0) / SESSIONS;
  const times = await interleave(
    { berth: () => box.run([...BERTH, 'ps', '--json']), ps: () => box.run(['ps', '-eo', 'pid,rss,args']) },
    9,
  );
  const memory = mebibytes(supervisor, 'status', 'VmRSS');
  const { reapMs, count } = await killAll(agents);
  if (count !== SESSIONS * each) throw new Error(`There were ${count} processes`);
  box.close();
  return { cpu, memory, helperMemory, times, reapMs };
}

export default async function () {
  const box = scratch();
  const idleNode = box.start([process.execPath, '-e', 'setInterval(() => {}, 1e6)']);
  const idle = await startSessions(box, 5, 0);
  const idleCpu = await cpuPercent(supervisorOf(box));
  const nodeMemory = mebibytes(idleNode.pid, 'status', 'VmRSS');
  idleNode.kill();
  await killAll(idle);
  box.close();

  const small = await underLoad(2);
  const { cpu, memory, helperMemory, times, reapMs } = await underLoad(20);
  const tenth = (value) => ({ name: 'with 100 processes', value });
  return [
    { name: "Supervisor's CPU, 5 idle sessions", value: idleCpu, unit: '%', target: 0.1 },
    { name: "Supervisor's CPU, 50 sessions and 1,000 processes", value: cpu, unit: '%', target: 2 },
    {
      name: 'Its memory (RSS) then',
      value: memory,
      unit: 'MiB',
      baseline: { name: 'an idle Node', value: nodeMemory },
      target: 2,
    },
    { name: "Berth's other processes, a session (PSS)", value: helperMemory * 1.048576, unit: 'MB', target: 1 },
    {
      name: '`berth ps --json` then',
      value: times.berth,
      unit: 'ms',
      baseline: { name: '`ps -eo pid,rss,args`', value: times.ps },
      target: 5,
    },
    { name: 'All reaped after kill -9 of every agent', value: reapMs, unit: 'ms', target: 3000 },
    { name: 'Growth of that CPU', value: cpu, unit: '%', baseline: tenth(small.cpu), target: 10 },
    {
      name: 'Growth of `berth ps --json`',
      value: times.berth,
      unit: 'ms',
      baseline: tenth(small.times.berth),
      target: 10,
    },
    { name: 'Growth of the reaping time', value: reapMs, unit: 'ms', baseline: tenth(small.reapMs), target: 10 },
  ];
}
