// Six jobs that do not fit together, run under Berth and without it. This file runs both here and in the guest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { BERTH, scratch, until } from './measure.mjs';

export const SESSIONS = 6;
const KNOWN_ROUNDS = 3;
const ENDED = '@@ended';
/** Runs each line of its input, and then says how that ended. */
const AGENT = `echo "${ENDED} $$"; while read -r line; do (eval "$line") 2>&1 </dev/null; echo "${ENDED} $?"; done`;

export const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function readOrEmpty(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

export async function timed(action) {
  const began = performance.now();
  const result = await action();
  return { ...result, seconds: (performance.now() - began) / 1000 };
}

export async function openSession(box) {
  const launcher = box.start([...BERTH, 'run', '--no-env', 'bash', '-c', AGENT], ['pipe', 'pipe', 'ignore']);
  launcher.stdin.on('error', () => {});
  const lines = createInterface({ input: launcher.stdout })[Symbol.asyncIterator]();
  async function next() {
    let output = '';
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.startsWith(ENDED)) return { status: Number(line.value.split(' ')[1]), output };
      output += `${line.value}\n`;
    }
    return { status: undefined, output };
  }
  function run(line) {
    launcher.stdin.write(`${line}\n`);
    return next();
  }
  const { status: pid } = await next();
  return { pid, run, call: (script) => run(`"$BERTH_SHELL" -c ${quote(script)}`), close: () => launcher.stdin.end() };
}

/** A supervisor with this ceiling for all sessions, and one session more than there are jobs, for the light calls. */
export async function openCrowd(limitMib, protection) {
  const box = scratch();
  mkdirSync(box.env.BERTH_HOME);
  const configure = (mib) =>
    writeFileSync(
      join(box.env.BERTH_HOME, 'config.toml'),
      `[limits]\ntotal_memory = "${mib}M"\n[supervisor]\ncgroup = "${protection === 'cgroup' ? 'auto' : 'off'}"\n`,
    );
  configure(limitMib);
  // An emulated supervisor can take longer to start than a launch waits.
  const status = () =>
    until(() => {
      try {
        box.run([...BERTH, 'ps', '--json']);
        return JSON.parse(box.run([...BERTH, 'daemon', 'status', '--json']));
      } catch {
        return false;
      }
    }, 300_000);
  if ((await status()).protection !== protection) throw new Error(`The supervisor does not use the ${protection}`);
  const sessions = [];
  while (sessions.length <= SESSIONS) sessions.push(await openSession(box));
  const bystander = sessions.pop();
  const close = () => {
    for (const session of [...sessions, bystander]) session.close();
    box.close();
  };
  return { box, sessions, bystander, configure, status, close };
}

/** Each session starts its job at the same moment. */
export function underBerth({ sessions }, jobs) {
  return timed(async () => {
    const results = await Promise.all(jobs.map((job, index) => sessions[index].call(job)));
    const count = (pattern) => results.filter(({ output }) => pattern.test(output)).length;
    const finished = results.filter(({ status }) => status === 0).length;
    return { finished, waited: count(/is waiting for memory/), paused: count(/was paused/) };
  });
}

export function anonymousMib(pid) {
  return Number(/^RssAnon:\s*(\d+)/m.exec(readOrEmpty(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
}

/** Where there are no cgroups, this stands in for the kernel: over the limit, the largest job is killed. It returns their use. */
function enforce(running, limitMib, peaks) {
  const sizes = [...running].map(([child, index]) => ({ child, index, mib: anonymousMib(child.pid) }));
  for (const { index, mib } of sizes) peaks[index] = Math.max(peaks[index] ?? 0, mib);
  const together = sizes.reduce((total, { mib }) => total + mib, 0);
  if (together > limitMib) {
    const [{ child }] = sizes.sort((a, b) => b.mib - a.mib);
    child.kill('SIGKILL');
    running.delete(child);
  }
  return together;
}

/** Each job must be one process, as it is when it starts with `exec`. */
export function byPolling(jobs, atOnce, limitMib) {
  return timed(async () => {
    const [queue, running, peaks] = [[...jobs.entries()], new Map(), []];
    let mostTogether = 0;
    const watch = setInterval(() => {
      mostTogether = Math.max(mostTogether, enforce(running, limitMib, peaks));
    }, 20);
    let finished = 0;
    async function work() {
      while (queue.length > 0) {
        const [index, job] = queue.shift();
        // Linux shares the CPU among sessions first, so each job gets one of its own, as it has under Berth.
        const child = spawn('bash', ['-c', job], { stdio: 'ignore', detached: true });
        running.set(child, index);
        if ((await once(child, 'exit'))[0] === 0) finished++;
        running.delete(child);
      }
    }
    await Promise.all(Array.from({ length: atOnce }, work));
    clearInterval(watch);
    return { finished, peaks, mostTogether };
  });
}

/** The kernel enforces the limit. The time is taken inside the scope, so that making it does not count. */
export async function byKernel(jobs, atOnce, limitMib) {
  const properties = [`MemoryMax=${limitMib}M`, 'MemorySwapMax=0', 'OOMPolicy=continue'].flatMap((one) => ['-p', one]);
  const script = `began=$EPOCHREALTIME
    printf '%s\\0' "$@" | xargs -0 -n 1 -P ${atOnce} bash -c 'bash -c "$0" && echo finished; :'
    echo "took $began $EPOCHREALTIME"`;
  const argv = ['--user', '--scope', '--quiet', ...properties, 'bash', '-c', script, 'bash', ...jobs];
  const child = spawn('systemd-run', argv, { stdio: ['ignore', 'pipe', 'ignore'] });
  const output = Buffer.concat(await child.stdout.toArray()).toString();
  const [, began, ended] = /^took (\S+) (\S+)/m.exec(output);
  return { finished: output.match(/^finished$/gm)?.length ?? 0, seconds: ended - began };
}

/**
 * Tries every number at a time. The last is what happens with no Berth, and the best is the quickest that loses no job.
 * That one then alternates with Berth's rounds, so that a change in load hits both alike.
 */
export async function raceFixedSchedules(run, jobs, limitMib, playKnown) {
  const tries = [];
  for (let atOnce = 1; atOnce <= SESSIONS; atOnce++) tries.push({ atOnce, ...(await run(jobs, atOnce, limitMib)) });
  const [best] = tries.filter(({ finished }) => finished === jobs.length).sort((a, b) => a.seconds - b.seconds);
  const [again, known] = [[], []];
  for (let round = 0; round < KNOWN_ROUNDS; round++) {
    again.push(await run(jobs, best.atOnce, limitMib));
    known.push(await playKnown());
  }
  return { fixed: { allAtOnce: tries.at(-1), atOnce: best.atOnce, rounds: again }, known };
}

/** The figures that every comparison has. `first` and `known` are lists of rounds. */
export function comparisonFigures(label, { fixed, first, known }) {
  const lost = (rounds) => rounds.reduce((total, { finished }) => total + SESSIONS - finished, 0);
  const mean = (rounds) => rounds.reduce((total, { seconds }) => total + seconds, 0) / rounds.length;
  const baseline = { name: `the best fixed number at a time, ${fixed.atOnce}`, value: mean(fixed.rounds) };
  const of = (rounds) => `of ${rounds.length} × ${SESSIONS}`;
  return [
    { name: `${label}: jobs lost without Berth, of ${SESSIONS}`, value: lost([fixed.allAtOnce]), unit: 'jobs' },
    { name: `${label}: jobs lost when never seen before, ${of(first)}`, value: lost(first), unit: 'jobs', target: 0 },
    { name: `${label}: jobs lost with history, ${of(known)}`, value: lost(known), unit: 'jobs', target: 0 },
    {
      name: `${label}: jobs lost by the best fixed number at a time, ${of(fixed.rounds)}`,
      value: lost(fixed.rounds),
      unit: 'jobs',
    },
    { name: `${label}: time when never seen before`, value: mean(first), unit: 's', baseline },
    { name: `${label}: time with history`, value: mean(known), unit: 's', baseline, target: 1.15 },
  ];
}
