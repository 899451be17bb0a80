// One round of the crash run: sessions under faults, then recovery, then the invariants.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../bench/measure.mjs';
import { commandOf } from '../../bench/proc.mjs';
import { serveAsClient } from './clients.mjs';
import { LAUNCHER, LINGER_MS } from './machine.mjs';
import { lostRecordOf } from './records.mjs';

const RECOVERY_MS = 30_000;
const LEFTOVER = /canary (leftover|stubborn) /;
const LISTENER = /canary listener /;
/** The end of a linger period takes about this many writes. */
const LINGER_WRITES = 5;
const VIOLATIONS = {
  signalled: 'wrongKills',
  'stopped-early': 'wrongKills',
  failed: 'failedCommands',
  doubled: 'doubledBrokers',
  threw: 'internalErrors',
};
const KILLED = '137';

/** KILL to a launcher ends its agent, wherever that is in its plan. */
function killedAgents(journal) {
  const launchers = new Set(journal.filter(([, what]) => what === 'launcher-killed').map(([, , pid]) => pid));
  return new Set(
    journal.filter(([, what, , , parent]) => what === 'agent' && launchers.has(parent)).map(([name]) => name),
  );
}

/** The processes that an agent had started in order to keep them, when it was killed. */
function neverKept(journal) {
  return [...killedAgents(journal)].flatMap((agent) => {
    const own = journal.filter(([name]) => name === agent);
    const since = own.findIndex(([, what]) => what === 'keeping');
    if (since < 0 || own.some(([, what]) => what === 'has-kept')) return [];
    return own.slice(since).flatMap(([, what, pid]) => (what === 'kept' ? [pid] : []));
  });
}

/**
 * The journal without what a killed wrapper or nested launcher must cause: one command of that agent ends with the
 * status of KILL, and an agent that the command started may be stopped in the middle of its work.
 */
function withoutKilledCommands(journal) {
  const rest = [...journal];
  const stopped = new Set([...killedAgents(journal)].map((agent) => `${agent}.inner`));
  for (const [agent] of journal.filter(([, what]) => what === 'command-killed')) {
    const at = rest.findIndex(([name, what, , status]) => name === agent && what === 'failed' && status === KILLED);
    const step = at < 0 ? undefined : rest.splice(at, 1)[0][2];
    if (step === 'nest') stopped.add(`${agent}.inner`);
    if (step === 'nest-live') stopped.add(`${agent}.live`);
  }
  return rest.filter(([name]) => !stopped.has(name));
}

/** `plans` maps a session's name to its steps, and `faults` are `[afterMs, action]`. Adds what it finds to `totals`. */
export async function playRound(machine, { label, plans, faults }, totals) {
  const known = totals.details.length;
  const violate = (kind, detail) => {
    totals[kind]++;
    totals.details.push(`${label}: ${kind}: ${detail}`);
  };
  const noted = (what) => machine.journal().filter((entry) => entry[1] === what);
  machine.clearJournal();
  machine.start(['canary', 'bystander', 'twin']);
  const hangUp = serveAsClient(machine);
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
      totals.details.slice(known),
      machine
        .journal()
        .map((entry) => entry.join(' '))
        .join('\n'),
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

  const frozen = () => machine.find(/^berth-supervisor/).filter(machine.isFrozen);
  // A command makes the last check, in case the supervisor's watcher was killed too.
  const thawed = () => until(() => sleep(100).then(() => frozen().length === 0), RECOVERY_MS);
  await thawed().catch(() => {
    if (noted('helper-killed').length === 0) violate('stuckSupervisors', `${frozen()} was not replaced unasked`);
    machine.berth('ps');
    return thawed().catch(() =>
      violate('stuckSupervisors', `${frozen().filter((pid) => machine.kill(pid))} was never replaced`),
    );
  });

  const settled = () => machine.berth('ps')?.sessions.length === 0 && machine.find(LAUNCHER).length === 0;
  const clean = () => {
    const quiet = settled();
    const survivors = machine.find(LEFTOVER);
    return survivors.length === 0 ? quiet : survivors.every((pid) => lostRecordOf(machine, pid));
  };
  await until(() => sleep(100).then(clean), RECOVERY_MS).catch(() => {});
  await until(() => machine.find(/canary broker/).length === 0, 3000).catch(() => {});

  // A server must outlast a linger period while it has its client, and then go, through one more crash.
  // One whose own command was killed goes with that command, as it does when an agent stops a call.
  const hadItsCommandKilled = ([name]) => noted('failed').some((entry) => entry[0] === name && entry[2] === 'in-use');
  // One whose agent was killed before the client came may have been judged unused.
  const cameTooLate = ([name]) =>
    killedAgents(machine.journal()).has(name) && !noted('served').some(([one]) => one === name);
  const inUse = noted('in-use').filter((entry) => !hadItsCommandKilled(entry) && !cameTooLate(entry));
  if (inUse.length > 0) await sleep(2 * LINGER_MS);
  for (const [name, , pid] of inUse) {
    if (!LISTENER.test(commandOf(pid))) violate('wrongKills', `the server ${pid} of ${name} went while it was in use`);
  }
  if (inUse.length > 0) machine.armTripwire(1 + (totals.lingered % LINGER_WRITES));
  totals.lingered += inUse.length;
  hangUp();
  const serversWent = () => {
    // With no session left, only the next command replaces a supervisor that was killed.
    if (inUse.length > 0 && !machine.isTripwireArmed() && machine.find(/^berth-supervisor/).length === 0)
      machine.berth('ps');
    return machine.find(LISTENER).every((pid) => lostRecordOf(machine, pid));
  };
  await until(() => sleep(100).then(serversWent), RECOVERY_MS).catch(() => {});
  machine.disarmTripwire();

  for (const pid of [...machine.find(LEFTOVER), ...machine.find(LISTENER)]) {
    const loss = lostRecordOf(machine, pid);
    if (loss) totals.lostRecords[loss] = (totals.lostRecords[loss] ?? 0) + 1;
    else violate('leftovers', `${pid} ${commandOf(pid)}`);
  }
  const killed = killedAgents(machine.journal());
  const withdrawn = new Set([...noted('withdrawn').map(([, , pid]) => pid), ...neverKept(machine.journal())]);
  for (const entry of withoutKilledCommands(machine.journal())) {
    if (entry[1] === 'signalled' && withdrawn.has(entry[2])) continue;
    if (VIOLATIONS[entry[1]]) violate(VIOLATIONS[entry[1]], entry.join(' '));
  }
  for (const [name, role, pid] of [...noted('kept'), ...noted('bystander')]) {
    if (!withdrawn.has(pid) && !commandOf(pid).includes(`canary ${role} ${name}`))
      violate('wrongKills', `${role} ${pid} of ${name} is gone`);
  }
  const finished = new Set(noted('ending').map(([name]) => name));
  for (const [name] of noted('agent'))
    if (plans.has(name) && !finished.has(name) && !killed.has(name))
      violate('wrongKills', `agent ${name} did not reach its end`);
  if (totals.details.length > known) explain();
  totals.sessions += noted('agent').length;
  totals.kept += noted('kept').length;
  totals.brokers += noted('broker').length;

  await until(
    () =>
      machine.find(/canary (leftover|stubborn|listener|kept|bystander) /).map((pid) => machine.kill(pid)).length ===
        0 && settled(),
  );
  return tripped;
}
