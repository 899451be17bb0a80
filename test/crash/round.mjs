// One round of the crash run: sessions under faults, then recovery, then the invariants.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../bench/measure.mjs';
import { commandOf } from '../../bench/proc.mjs';

const RECOVERY_MS = 30_000;
const LEFTOVER = /canary (leftover|stubborn) /;
const VIOLATIONS = {
  signalled: 'wrongKills',
  'stopped-early': 'wrongKills',
  failed: 'failedCommands',
  doubled: 'doubledBrokers',
  threw: 'internalErrors',
};

/** `plans` maps a session's name to its steps, and `faults` are `[afterMs, action]`. Adds what it finds to `totals`. */
export async function playRound(machine, { label, plans, faults, mayLoseRecords }, totals) {
  const known = totals.details.length;
  const violate = (kind, detail) => {
    totals[kind]++;
    totals.details.push(`${label}: ${kind}: ${detail}`);
  };
  const noted = (what) => machine.journal().filter((entry) => entry[1] === what);
  machine.clearJournal();
  machine.start(['canary', 'bystander', 'twin']);
  machine.launchers = [...plans].map(([name, steps]) =>
    machine.start(['berth', 'run', '--no-env', 'agent.sh', name, ...steps]),
  );
  const injecting = (async () => {
    for (const [afterMs, action] of faults) await sleep(afterMs).then(action);
  })();

  // Each agent's pid goes to a bystander as soon as it is free, while a record may still name it.
  const reused = new Set();
  const allEnded = () => {
    const agents = noted('agent').filter(([name]) => plans.has(name));
    for (const [name, , pid] of agents) {
      if (reused.has(name) || commandOf(pid).includes(`agent.sh ${name} `)) continue;
      reused.add(name);
      if (machine.startAs(Number(pid), ['canary', 'bystander', 'heir'])) totals.reusedPids++;
    }
    // A launcher can be killed before it has started its agent.
    const launching = machine.launchers.some(({ exitCode, signalCode }) => exitCode === null && !signalCode);
    return (
      reused.size === agents.length &&
      (agents.length === plans.size || (!launching && machine.find(/agent\.sh/).length === 0))
    );
  };
  const explain = () => {
    const table = machine.find(/./).map((pid) => `${pid} ${commandOf(pid).slice(0, 100)}`);
    const log = machine.berth('log', '--no-calls', '-n', '20')?.map(({ session, message }) => `${session} ${message}`);
    console.error(
      label,
      plans,
      machine.journal().map((entry) => entry.join(' ')),
      table,
      log,
    );
  };
  await until(() => sleep(30).then(allEnded), 60_000).catch((error) => {
    explain();
    throw error;
  });
  await injecting;
  const tripped = !machine.disarmTripwire();
  machine.freeDisk();

  const settled = () => machine.berth('ps')?.sessions.length === 0 && machine.find(/berth run /).length === 0;
  const clean = () => settled() && machine.find(LEFTOVER).length + machine.find(/canary broker/).length === 0;
  await until(() => sleep(100).then(clean), mayLoseRecords ? 3000 : RECOVERY_MS).catch(() => {});

  const unsupervised = new Set(
    noted('agent').flatMap(([name, , , session]) => (session === '-' ? [name.split('.')[0]] : [])),
  );
  for (const pid of machine.find(LEFTOVER)) {
    // With the record lost from both disk and memory, or never made, the rule is to spare.
    if (mayLoseRecords || unsupervised.has(commandOf(pid).trim().split(' ').at(-1).split('.')[0])) totals.unprovable++;
    else violate('leftovers', `${pid} ${commandOf(pid)}`);
  }
  for (const entry of machine.journal()) if (VIOLATIONS[entry[1]]) violate(VIOLATIONS[entry[1]], entry.join(' '));
  const withdrawn = new Set(noted('withdrawn').map(([, , pid]) => pid));
  for (const [name, role, pid] of [...noted('kept'), ...noted('bystander')]) {
    if (!withdrawn.has(pid) && !commandOf(pid).includes(`canary ${role} ${name}`))
      violate('wrongKills', `${role} ${pid} of ${name} is gone`);
  }
  const finished = new Set(noted('ending').map(([name]) => name));
  for (const [name] of noted('agent'))
    if (plans.has(name) && !finished.has(name)) violate('wrongKills', `agent ${name} did not reach its end`);
  if (totals.details.length > known) explain();
  totals.sessions += noted('agent').length;
  totals.kept += noted('kept').length;
  totals.brokers += noted('broker').length;

  await until(
    () => machine.find(/canary (leftover|stubborn|kept|bystander) /).map(machine.kill).length === 0 && settled(),
  );
  return tripped;
}
