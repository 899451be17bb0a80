// `npm run crash [-- SESSIONS [SEED [WRITE_STRIDE]]]`: sessions under faults. Prints its totals as JSON, and fails if an
// invariant broke. The seed fixes the plans and the faults, though not how the kernel schedules them.
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../bench/measure.mjs';
import { commandOf, startOf } from '../../bench/proc.mjs';
import { runIsolated } from '../../scripts/isolated.mjs';
import { createMachine, LAUNCHER } from './machine.mjs';
import { playRound } from './round.mjs';

const args = process.argv.slice(2);
const [sessions = 1000, seed = 1, stride = 1] = args.map(Number);
const STEPS = [
  'call',
  'call',
  'server',
  'escapee',
  'stubborn',
  'in-use',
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
  const violations = {
    wrongKills: 0,
    leftovers: 0,
    stuckSupervisors: 0,
    doubledBrokers: 0,
    failedCommands: 0,
    internalErrors: 0,
  };
  const totals = {
    seed,
    sessions: 0,
    kept: 0,
    lingered: 0,
    brokers: 0,
    reusedPids: 0,
    ledgerWrites: 0,
    faults: {},
    ...violations,
    hits: { freeze: 0, wrapper: 0, nestedLauncher: 0 },
    lostRecords: {},
    details: [],
  };
  /** Wrappers and nested launchers are there only for moments, so a fault waits a little for its target. */
  const awaitOne = async (candidates) => {
    await until(() => sleep(2).then(() => candidates().length > 0), 2000).catch(() => {});
    return pick(candidates());
  };
  const killLauncher = (pid) => {
    if (pid) machine.note('fault', 'launcher-killed', pid);
    machine.kill(pid);
  };
  const FAULTS = {
    async freeze() {
      if (machine.kill(await awaitOne(() => machine.find(/^berth-supervisor/)), 'SIGSTOP')) totals.hits.freeze++;
    },
    async wrapper() {
      const found = await awaitOne(machine.wrappers);
      if (!found || !machine.kill(found.pid)) return;
      machine.note(found.agent, 'command-killed');
      totals.hits.wrapper++;
    },
    async nestedLauncher() {
      const isNested = ([name, what, , , parent, start]) =>
        what === 'agent' && name.includes('.') && LAUNCHER.test(commandOf(parent)) && startOf(parent) === start;
      const [name, , , , launcher] = (await awaitOne(() => machine.journal().filter(isNested))) ?? [];
      if (!name) return;
      killLauncher(Number(launcher));
      machine.note(name, 'killed');
      // Only a launcher in the foreground is a command that the outer agent waits for.
      if (name.endsWith('.inner')) machine.note(name.split('.')[0], 'command-killed');
      totals.hits.nestedLauncher++;
    },
    supervisor: () => machine.find(/^berth-supervisor/).map((pid) => machine.kill(pid)),
    launcher: () =>
      killLauncher(pick(machine.launchers.filter(({ exitCode, signalCode }) => exitCode === null && !signalCode))?.pid),
    helper() {
      if (machine.kill(pick(machine.find(/^\/bin\/sh -c [\s\S]* berth-helper $/))))
        machine.note('fault', 'helper-killed');
    },
    tripwire: () => machine.armTripwire(1 + below(12)),
    fullDisk: machine.fillDisk,
    freeDisk: machine.freeDisk,
    deleteState: machine.deleteState,
  };
  const kills = ['supervisor', 'supervisor', 'tripwire', 'launcher', 'helper'];
  const disk = ['fullDisk', 'freeDisk', 'deleteState', 'launcher'];
  const commands = ['wrapper', 'nestedLauncher', 'wrapper', 'nestedLauncher', 'supervisor'];
  const freezes = ['freeze', 'freeze', 'launcher', 'wrapper'];
  const MIXES = [kills, disk, commands, freezes, [...kills, ...disk, ...commands, 'freeze']];

  // One session's life, with the supervisor killed at its first write, then at its second, and so on to its last.
  for (let write = 1; ; write += stride) {
    machine.berth('ps');
    machine.armTripwire(write);
    const plans = new Map([['s0', ['server', 'in-use', 'keep-pid', 'broker', 'nest-live', 'KILL']]]);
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
    await playRound(machine, { label: `round ${round} (${names})`, plans, faults }, totals);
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
