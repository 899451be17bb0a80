import { BERTH, median, scratch } from './measure.mjs';

const CAP_MIB = 256;
const CAP_TASKS = 100;
// Each reports how far it got, and ends by itself.
const HOG = `$| = 1; for (1 .. 1500) { vec($pages[$_], (1 << 20) - 1, 8) = 1; print "$_\\n"; select undef, undef, undef, $ARGV[0] }`;
const STORM = `$| = 1; for (1 .. 1500) { fork or sleep(5), exit; print "$_\\n" } sleep 5`;

export default async function () {
  const box = scratch();
  const overshoot = (cap, script, pause = '0') => {
    const flags = ['--call-memory', `${CAP_MIB}M`, '--call-tasks', String(CAP_TASKS)];
    const agent = ['sh', '-c', `sleep 0.3; "$BERTH_SHELL" -c 'perl -e "$0" "$1"' "$@" 2>&1 || :`, 'sh', script, pause];
    const once = () => {
      const output = box.run([...BERTH, 'run', '--no-env', ...flags, ...agent]);
      if (!output.includes('berth: this command')) throw new Error('The cap did not fire');
      return Math.max(...output.match(/^\d+$/gm)) - cap;
    };
    return median(Array.from({ length: 7 }, once));
  };
  const figures = [
    {
      name: `Watchdog overshoot of a ${CAP_MIB} MiB cap, leaking 100 MiB a second`,
      value: overshoot(CAP_MIB, HOG, '0.01'),
      unit: 'MiB',
    },
    { name: 'The same, allocating at full speed', value: overshoot(CAP_MIB, HOG), unit: 'MiB' },
    {
      name: `Watchdog overshoot of a cap of ${CAP_TASKS} tasks, forking at full speed`,
      value: overshoot(CAP_TASKS, STORM),
      unit: 'tasks',
    },
  ];
  box.close();
  return figures;
}
