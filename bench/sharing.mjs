// Six sessions start a job each, of a third of the ceiling, under the watchdog. sharing-guest.mjs does the same with cgroups.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { callTimes } from './calls.mjs';
import * as crowd from './crowd.mjs';
import { median, until } from './measure.mjs';

const LIMIT_MIB = 200;
const [FIRST_ROUNDS, CRASH_ROUNDS] = [20, 9];
const MARK = 'stand-in-for-a-build';
// It grows to a third of the limit in about a second, and holds that for another.
const BUILD = `for (1 .. ${Math.ceil(LIMIT_MIB / 3)}) { vec($pages[$_], (1 << 20) - 1, 8) = 1; select undef, undef, undef, 0.015 } sleep 1`;
const TIME_CALLS = fileURLToPath(new URL('time-calls.sh', import.meta.url));

/** Each round's commands differ from every other's, so Berth has never seen them. */
const jobsOf = (round) =>
  Array.from({ length: crowd.SESSIONS }, (_, index) => `exec perl -e ${crowd.quote(BUILD)} ${MARK} ${round} ${index}`);

/** Makes light calls until the round is over. */
async function meanwhile(round, { bystander }, command, results) {
  let isOver = false;
  const done = round.finally(() => {
    isOver = true;
  });
  for (await sleep(500); !isOver; await sleep(2000)) results.push(await crowd.timed(() => bystander.call(command)));
  return done;
}

function processesWith(text) {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.filter((pid) => crowd.readOrEmpty(`/proc/${pid}/cmdline`).startsWith(text)).map(Number);
}

/** Kills the supervisor, a helper or an agent at another moment in each round. It counts the jobs that then never end. */
async function crash(group, rounds, learned) {
  let stuck = 0;
  for (let round = 0; round < rounds; round++) {
    const { pid: supervisor } = await group.status();
    // Unknown jobs are paused and known ones wait, so both get their turn.
    const ended = crowd.underBerth(group, jobsOf(round % 2 ? learned : `crash${round}`));
    await sleep(200 + (round * 2000) / rounds);
    const youngest = group.sessions.at(-1);
    const victim = [supervisor, processesWith('berth-call').at(-1), youngest.pid][round % 3];
    process.kill(victim, 'SIGKILL');
    // The bound on a hold is five minutes, so nothing that ends within one has ended by that.
    const left = () => processesWith('perl\0').length + processesWith('berth-call').length;
    await until(async () => (await sleep(250)) ?? left() === 0).catch(() => {
      stuck += left();
    });
    if (stuck > 0) break;
    await ended;
    if (victim === youngest.pid) group.sessions.splice(-1, 1, await crowd.openSession(group.box));
  }
  return stuck;
}

export async function measure(protection, { firstRounds = FIRST_ROUNDS, crashRounds = CRASH_ROUNDS } = {}) {
  const label = protection === 'cgroup' ? 'With cgroups (guest)' : 'Under the watchdog';
  const group = await crowd.openCrowd(LIMIT_MIB, protection);
  const hasGit = spawnSync('git', ['init', '-q', group.box.home]).status === 0;
  const lightCommand = hasGit ? 'git status' : 'ls -l /usr';
  const [first, light] = [[], []];
  const play = (round) => meanwhile(crowd.underBerth(group, jobsOf(round)), group, lightCommand, light);
  for (let round = 0; round < firstRounds; round++) {
    first.push(await play(round));
    console.error(`Round ${round + 1}: ${JSON.stringify(first.at(-1))}`);
  }
  // A job that was stopped is not learned, so the history is that of a round that lost none.
  const learned = first.findLastIndex(({ finished }) => finished === crowd.SESSIONS);
  const runFixed = protection === 'cgroup' ? crowd.byKernel : crowd.byPolling;
  const { fixed, known } = await crowd.raceFixedSchedules(runFixed, jobsOf(0), LIMIT_MIB, () => play(learned));
  console.error(JSON.stringify({ fixed, known }));
  const stuck = await crash(group, crashRounds, learned);
  console.error(`Left held: ${stuck}`);

  const timeCalls = async () => callTimes((await group.bystander.run(`bash ${TIME_CALLS} 21`)).output);
  const asks = async () =>
    (await group.bystander.run('grep -q ^patience= $BERTH_STATE/sessions/$BERTH_SESSION/wrapper')).status === 0;
  await group.status();
  const asking = await timeCalls();
  if (!(await asks())) throw new Error('Calls do not ask, though the jobs on record would not fit together');
  // With the same history, the ceiling is now far off, and one session is left.
  for (const session of group.sessions) session.close();
  group.configure(100 * LIMIT_MIB);
  await until(async () => (await group.status()) && !(await asks()));
  const roomy = await timeCalls();
  group.close();

  const held = light.filter(({ status, output }) => status !== 0 || output.includes('berth:')).length;
  const cost = ({ bare, wrapped }) => ({
    value: wrapped,
    unit: 'ms',
    baseline: { name: '`bash -c true`', value: bare },
  });
  return [
    ...crowd.comparisonFigures(label, { fixed, first, known }),
    {
      name: `${label}: light calls held meanwhile, of ${light.length} × \`${lightCommand}\``,
      value: held,
      unit: 'calls',
      target: 0,
    },
    { name: `${label}: their median time`, value: median(light.map(({ seconds }) => seconds * 1000)), unit: 'ms' },
    {
      name: `${label}: a call where there is room, with heavy commands on record`,
      ...cost(roomy),
      target: protection === 'cgroup' ? undefined : 1.6,
    },
    { name: `${label}: a call that has to ask`, ...cost(asking) },
    {
      name: `${label}: processes left held after ${crashRounds} × kill -9`,
      value: stuck,
      unit: 'processes',
      target: 0,
    },
  ];
}

export default () => measure('watchdog');
