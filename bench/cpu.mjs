// Six sessions run a known job that wants every core, under the watchdog. cpu-guest.mjs does the same with cgroups.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import * as crowd from './crowd.mjs';
import { median } from './measure.mjs';

const CORES = availableParallelism();
const JOB_SECONDS = 5;
const BUILD_SECONDS = 300;
const CHECKOUT = fileURLToPath(new URL('..', import.meta.url));
const VITEST = `node node_modules/vitest/vitest.mjs run --configLoader native --project fast --maxWorkers ${CORES} --no-cache`;
/** Some of Berth's own test files. There are enough of them to keep two cores busy to the end. */
const FILES = `guards/turns/simulation/simulation guards/turns/history guards/disk/policy guards/disk/platform
  base/envfile/parse base/envfile/budget base/log/commands architecture/layers`.split(/\s+/);
const suiteOf = (files) =>
  `cd ${crowd.quote(CHECKOUT)} && BERTH_TEST_ISOLATED=1 ${VITEST} ${files.map((file) => `test/${file}`).join(' ')}`;

const onEachCore = (command) => `for n in $(seq ${CORES}); do ${command} & done; wait`;
/** Each of its processes uses this much CPU time. */
const burn = (seconds) => onEachCore(`perl -e 'do { $n = 1e5; 1 while $n-- } while (times)[0] < ${seconds}'`);
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

/** Agents start each call in a kernel session of its own, and so does a terminal with the user's shell. */
async function call(session, script) {
  const result = await crowd.timed(() => session.run(`setsid -w "$BERTH_SHELL" -c ${crowd.quote(script)}`));
  if (result.status !== 0) throw new Error(`${script} exited with ${result.status}: ${result.output}`);
  return result;
}

function bare(script) {
  return crowd.timed(async () => {
    const [status] = await once(spawn('bash', ['-c', script], { stdio: 'ignore', detached: true }), 'exit');
    if (status !== 0) throw new Error(`${script} exited with ${status}`);
  });
}

/** The times of six runs that start together, without Berth and then with it, once it has seen the command. */
async function sixTimes(label, group, script) {
  const secondsOf = async (runs) => (await Promise.all(runs)).map(({ seconds }) => seconds);
  await call(group.bystander, script);
  const unmanaged = await secondsOf(group.sessions.map(() => bare(script)));
  const managed = await secondsOf(group.sessions.map((session) => call(session, script)));
  console.error(label, JSON.stringify({ unmanaged, managed }));
  const figure = (name, summary, target) => ({
    name: `${label}: ${name}`,
    value: summary(managed),
    unit: 's',
    baseline: { name: 'without Berth', value: summary(unmanaged) },
    target,
  });
  return [figure('mean time to finish', mean, 0.7), figure('the last one', (times) => Math.max(...times), 1.1)];
}

/** The user's job wants every core too. */
async function meanwhile(label, group, script) {
  const users = burn(JOB_SECONDS / 2);
  const idle = await bare(users);
  const beside = async (start) => {
    const jobs = Promise.all(group.sessions.map(start));
    await sleep(500);
    return { jobs, own: await bare(users) };
  };
  const unmanaged = await beside(() => bare(script));
  await unmanaged.jobs;
  const managed = await beside((session) => call(session, script));
  const light = [];
  for (let count = 0; count < 10; count++) light.push(await call(group.bystander, 'git status || ls -l /usr'));
  await managed.jobs;
  const baseline = { name: 'an idle machine', value: idle.seconds };
  const held = light.filter(({ output }) => output.includes('berth:')).length;
  return [
    { name: `${label}: the user's job meanwhile`, value: managed.own.seconds, unit: 's', baseline, target: 1.3 },
    { name: `${label}: the same without Berth`, value: unmanaged.own.seconds, unit: 's', baseline },
    { name: `${label}: light calls held meanwhile, of ${light.length}`, value: held, unit: 'calls', target: 0 },
    { name: `${label}: their median time`, value: median(light.map((one) => one.seconds * 1000)), unit: 'ms' },
  ];
}

/** The build is told when to end, so that only the run which teaches its length has to take that long. */
async function shortDuringLong(label, { sessions: [builder], bystander, box }, short) {
  const flag = `${box.home}/enough`;
  // QEMU emulates a compiled loop many times faster than an interpreter's.
  const goesOn = `process.cpuUsage().user < ${BUILD_SECONDS}e6 && !fs.existsSync("${flag}")`;
  const build = onEachCore(`node -e 'while (${goesOn}) for (let n = 1e7; n--; );'`);
  await call(builder, build);
  async function during(start, run) {
    box.run(['rm', '-f', flag]);
    const building = start();
    await sleep(1000);
    const { seconds } = await run();
    box.run(['touch', flag]);
    await building;
    return seconds;
  }
  const shared = await during(
    () => bare(build),
    () => bare(short),
  );
  const value = await during(
    () => call(builder, build),
    () => call(bystander, short),
  );
  const baseline = { name: 'by sharing', value: shared };
  return { name: `${label}: that job during a build of ${BUILD_SECONDS} s`, value, unit: 's', baseline, target: 1 };
}

export async function measure(protection, files = FILES) {
  const level = protection === 'cgroup' ? 'With cgroups (guest)' : 'Under the watchdog';
  const label = `${level}, six jobs of ${JOB_SECONDS} s on ${CORES} ${CORES > 1 ? 'cores' : 'core'}`;
  const group = await crowd.openCrowd(2 ** 20, protection);
  await group.bystander.run('git init -q');
  const job = burn(JOB_SECONDS);
  const figures = [
    ...(await sixTimes(`${level}, six runs of a vitest suite`, group, suiteOf(files))),
    ...(await sixTimes(label, group, job)),
    ...(await meanwhile(label, group, job)),
    await shortDuringLong(label, group, job),
  ];
  group.close();
  return figures;
}

export default () => measure('watchdog');
