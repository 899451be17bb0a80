// `npm run crash [-- SESSIONS [SEED [WRITE_STRIDE]]]`: sessions under faults. Prints its totals as JSON, and fails if an
// invariant broke. The seed fixes the plans and the faults, though not how the kernel schedules them.
import { spawnSync } from 'node:child_process';
import { runIsolated } from '../../scripts/isolated.mjs';
import { createMachine } from './machine.mjs';
import { playRound } from './round.mjs';

const args = process.argv.slice(2);
const [sessions = 1000, seed = 1, stride = 1] = args.map(Number);
const STEPS = [
  'call',
  'call',
  'server',
  'escapee',
  'stubborn',
  'keep',
  'keep-pid',
  'broker',
  'nest',
  'nest-live',
  'pause',
];
const ENDINGS = [[], ['TERM'], ['HUP'], ['KILL']];
const PER_ROUND = 6;

let state = seed;
function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const pick = (items) => items[below(items.length)];

async function crash() {
  const machine = createMachine();
  const violations = { wrongKills: 0, leftovers: 0, doubledBrokers: 0, failedCommands: 0, internalErrors: 0 };
  const totals = {
    seed,
    sessions: 0,
    kept: 0,
    brokers: 0,
    reusedPids: 0,
    ledgerWrites: 0,
    faults: {},
    ...violations,
    unprovable: 0,
    details: [],
  };
  const killOne = (pattern) => () => machine.kill(pick(machine.find(pattern)));
  const FAULTS = {
    supervisor: () => machine.find(/^berth-supervisor/).map(machine.kill),
    launcher: () =>
      machine.kill(pick(machine.launchers.filter(({ exitCode, signalCode }) => exitCode === null && !signalCode))?.pid),
    helper: killOne(/^\/bin\/sh -c [\s\S]* berth-helper $/),
    tripwire: () => machine.armTripwire(1 + below(12)),
    fullDisk: machine.fillDisk,
    freeDisk: machine.freeDisk,
    deleteState: machine.deleteState,
  };
  const kills = ['supervisor', 'supervisor', 'tripwire', 'launcher', 'helper'];
  const disk = ['fullDisk', 'freeDisk', 'deleteState', 'launcher'];
  const MIXES = [kills, disk, kills, [...kills, ...disk]];

  // One session's life, with the supervisor killed at its first write, then at its second, and so on to its last.
  for (let write = 1; ; write += stride) {
    machine.berth('ps');
    machine.armTripwire(write);
    const plans = new Map([['s0', ['server', 'keep-pid', 'broker', 'nest-live', 'KILL']]]);
    if (!(await playRound(machine, { label: `write ${write}`, plans, faults: [] }, totals))) break;
    totals.ledgerWrites++;
  }
  for (let round = 0, swept = totals.sessions; totals.sessions < swept + sessions; round++) {
    const mix = MIXES[round % MIXES.length];
    const plan = () => [...new Set(Array.from({ length: 4 }, () => pick(STEPS))), ...pick(ENDINGS)];
    const plans = new Map(Array.from({ length: PER_ROUND }, (_, index) => [`s${index}`, plan()]));
    const names = Array.from({ length: 5 }, () => pick(mix));
    for (const name of names) totals.faults[name] = (totals.faults[name] ?? 0) + 1;
    const faults = names.map((name) => [below(500), FAULTS[name]]);
    const some = (...wanted) => wanted.some((name) => names.includes(name));
    await playRound(
      machine,
      {
        label: `round ${round} (${names})`,
        plans,
        faults,
        mayLoseRecords: some('supervisor', 'tripwire') && some('fullDisk', 'deleteState'),
      },
      totals,
    );
  }
  console.log(JSON.stringify(totals));
  process.exit(totals.details.length > 0 ? 1 : 0);
}

if (!process.env.BERTH_TEST_ISOLATED) {
  await import('../../scripts/build.mjs');
  process.exitCode = runIsolated(['node', 'test/crash/run.mjs', ...args]);
} else if (process.ppid !== 1 || process.getuid() !== 0) {
  // Namespaces of its own let it mount a small disk and choose pids. The shell is pid 1, and reaps orphans.
  const unshare = [
    '--map-root-user',
    '--mount',
    '--pid',
    '--fork',
    '--kill-child',
    '--mount-proc',
    'sh',
    '-c',
    '"$@"; exit',
    'sh',
  ];
  process.exitCode = spawnSync('unshare', [...unshare, ...process.argv], { stdio: 'inherit' }).status ?? 1;
} else await crash();
