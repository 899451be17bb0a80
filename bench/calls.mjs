import { mkdtempSync, rmSync } from 'node:fs';
import { BERTH, median, scratch } from './measure.mjs';
import { cpuMs, supervisorOf } from './proc.mjs';

const ROUNDS = 21;
const LEFT_FILES = 1500;

/** The median milliseconds of each way in the output of time-calls.sh. */
export function callTimes(output) {
  const of = (way) => median([...output.matchAll(new RegExp(`^${way} (\\d+)`, 'gm'))].map(([, time]) => time / 1000));
  return { bare: of('bare'), wrapped: of('wrapped'), systemd: of('systemd') };
}

/** Times the calls of one session, and the supervisor's CPU over it. */
function timeSession(box) {
  const supervisor = supervisorOf(box);
  const cpuBefore = cpuMs(supervisor);
  const times = callTimes(
    box.run([...BERTH, 'run', '--no-env', 'bash', `${process.cwd()}/bench/time-calls.sh`, String(ROUNDS)]),
  );
  return { ...times, cpuEach: (cpuMs(supervisor) - cpuBefore) / ROUNDS };
}

/** The same, while a folder that an earlier call left in RAM is on Berth's list. */
function timeSessionBesideLeftFolder(box) {
  const folder = mkdtempSync('/dev/shm/bench');
  const fill = `head -c ${4 * LEFT_FILES}K /dev/zero | split -a 4 -b 4K - ${folder}/`;
  try {
    box.run([...BERTH, 'run', '--no-env', 'sh', '-c', '"$BERTH_SHELL" -c "$0"; sleep 3', fill]);
    const timed = timeSession(box);
    if (!box.run([...BERTH, 'ps', '--json']).includes(`"${folder}/"`)) throw new Error(`${folder} was not listed.`);
    return timed;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export default async function () {
  const box = scratch();
  box.run([...BERTH, 'run', '--no-env', 'true']);
  const { bare, wrapped, cpuEach } = timeSession(box);
  const besideFolder = timeSessionBesideLeftFolder(box);
  box.close();
  return [
    {
      name: 'A call, without cgroups',
      value: wrapped,
      unit: 'ms',
      baseline: { name: '`bash -c true`', value: bare },
      target: 1.6,
    },
    { name: "The supervisor's CPU time over that session, for each call", value: cpuEach, unit: 'ms' },
    {
      name: `The same, with a folder of ${LEFT_FILES.toLocaleString('en')} files left in RAM`,
      value: besideFolder.cpuEach,
      unit: 'ms',
      baseline: { name: 'with none', value: cpuEach },
    },
  ];
}
