import { BERTH, median, scratch } from './measure.mjs';
import { cpuMs, supervisorOf } from './proc.mjs';

const ROUNDS = 21;

/** The median milliseconds of each way in the output of time-calls.sh. */
export function callTimes(output) {
  const of = (way) => median([...output.matchAll(new RegExp(`^${way} (\\d+)`, 'gm'))].map(([, time]) => time / 1000));
  return { bare: of('bare'), wrapped: of('wrapped'), systemd: of('systemd') };
}

export default async function () {
  const box = scratch();
  box.run([...BERTH, 'run', '--no-env', 'true']);
  const supervisor = supervisorOf(box);
  const cpuBefore = cpuMs(supervisor);
  const { bare, wrapped } = callTimes(
    box.run([...BERTH, 'run', '--no-env', 'bash', `${process.cwd()}/bench/time-calls.sh`, String(ROUNDS)]),
  );
  const cpuEach = (cpuMs(supervisor) - cpuBefore) / ROUNDS;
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
  ];
}
