// `npm run bench [NAME...]`: prints the published figures as a Markdown table. It fails if one misses its target.
import { runIsolated } from '../scripts/isolated.mjs';

const QUICK = [
  'launch',
  'env',
  'calls',
  'reaping',
  'watchdog',
  'false-alarms',
  'scale',
  'endurance',
  'envfile',
  'brokers',
  'guest',
];
// Each of these takes many minutes, so they run only when named.
const ALL = [...QUICK, 'agents', 'groups', 'sharing', 'sharing-guest', 'sharing-tsc', 'cpu', 'cpu-guest'];
const names = process.argv.length > 2 ? process.argv.slice(2) : QUICK;
const round = (value) => Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 4 });

function row({ name, value, unit, baseline, target }) {
  const judged = baseline ? value / baseline.value : value;
  const missed = target !== undefined && !(judged <= target);
  if (missed) process.exitCode = 1;
  const against = baseline ? `${round(judged)} × ${baseline.name} (${round(baseline.value)} ${unit})` : '';
  const goal = target === undefined ? '' : `${round(target)} ${baseline ? '×' : unit}${missed ? ' **missed**' : ''}`;
  return `| ${name} | ${round(value)} ${unit} | ${against} | ${goal} |`;
}

if (names.some((name) => !ALL.includes(name))) {
  console.error(`Choose among ${ALL.join(', ')}.`);
  process.exitCode = 2;
} else if (process.env.BERTH_TEST_ISOLATED) {
  for (const name of names)
    for (const figure of await (await import(`./${name}.mjs`)).default()) console.log(row(figure));
} else {
  await import('../scripts/build.mjs');
  console.log('| Figure | Measured | Against its baseline | Target, at most |\n|---|---|---|---|');
  // A namespace each, so that one benchmark's processes are not in the next one's table.
  for (const name of names) process.exitCode = runIsolated(['node', 'bench/run.mjs', name]) || process.exitCode;
}
