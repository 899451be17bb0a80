import { expect, test } from 'vitest';
import { playInGuest } from '../support/limits.js';

const RUNS = Number(process.env.BERTH_TEST_RUNS ?? 2);
const FREE_MIB = Number(process.env.BERTH_TEST_FREE_MIB ?? 200);
const ONLY = process.env.BERTH_TEST_SCENARIOS?.split(' ');

const stopped = (why: string) => String.raw`\nberth: this command was stopped ${why}.*\nstatus 1(37|43)\n`;
const RUNAWAY = `${stopped('because the machine ran out of memory')}bystander lives\n`;
const LOW = '(\nberth: .* has only .*\n?)?';

/** Whether a cause lasts long enough for an alert depends on how fast the guest runs. */
const ALERT = /\nberth: .* (holds .* of the machine's|is down to) .*\n(berth: .* Nothing was stopped.*\n)*/g;

/** What each scenario of loads/at-risk.sh must print. */
const PATTERNS = {
  lone: '^allocated\nstatus 0\n$',
  endless: `^(${RUNAWAY}){${RUNS}}$`,
  users_shortage: '^status 0\nnext\nstatus 0\nserver lives\n',
  disk: `^${LOW}status 0\n${LOW}${stopped('because it was writing /data/log .* was nearly full')}(berth: .*\n)?no other write failed\n$`,
  unsupervised: `^${RUNAWAY}`,
  own_limit: String.raw`^allocated\nstatus 0\n(?![^]*allocated)[^]*status 1(37|43)\n`,
  own_priority: '^status 0\ncontrollers: memory pids\n$',
  swapping: '^allocated\nstatus 0\nbystander lives\n$',
  capped: `^${stopped("at the call's memory limit of 100 MiB")}$`,
};

const ROUNDS = [
  { level: 'cgroup', swap: false, names: 'lone endless users_shortage disk unsupervised own_limit own_priority' },
  { level: 'watchdog', swap: false, names: 'lone endless users_shortage disk' },
  { level: 'cgroup', swap: true, names: 'lone endless swapping capped unsupervised' },
  { level: 'watchdog', swap: true, names: 'lone endless swapping' },
].map((round) => ({ ...round, names: round.names.split(' ').filter((name) => ONLY?.includes(name) ?? true) }));

test('with default settings, only a command that is about to exhaust the machine is stopped', async (context) => {
  const lines = ROUNDS.filter(({ names }) => names.length > 0).map(({ level, swap, names }) => {
    const play = `at_level ${level} 'RUNS=${RUNS} FREE_MIB=${FREE_MIB} at-risk.sh ${names.join(' ')}'`;
    return swap ? `[ -e /data/swap ] || add_swap 1G; TAG=+swap ${play}` : play;
  });
  const script = `. loads/machine.sh; mount_disk\n${lines.join('\n')}`;
  const output = await playInGuest(context, script, { as: 'root', diskGiB: 41 });
  for (const { level, swap, names } of ROUNDS) {
    for (const name of names) {
      const key = `${level}${swap ? '+swap' : ''}.${name}`;
      expect.soft(output[key]?.replace(ALERT, ''), key).toMatch(new RegExp(PATTERNS[name]));
    }
  }
});
