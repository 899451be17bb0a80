import { expect, test } from 'vitest';
import { Census } from '../../src/engine/census.js';
import { Enforcer } from '../../src/engine/enforcer.js';

const OWNER = { kind: 'kept', mark: 1_000_000 };
const GRACE_MS = 2000;
const PASS_MS = 50;
const IDLE = { kind: 'idle', forMs: 60_000 };
const AT_CAP = { kind: 'cap', breach: { kind: 'tasks', scope: 'call', limit: 10, peak: 11 } };

/** A machine with one process, which ignores TERM. `onKill` says what KILL does to it. */
function machineWhere(onKill) {
  const machine = { now: 10_000, signals: [], log: [] };
  machine.process = { pid: 100, start: 1, ppid: 1, sid: 100, name: 'hog', rss: 8e9, threads: 1, cpuMs: 0 };
  const source = {
    pids: () => (machine.process ? [100] : []),
    stat: (pid) => (pid === 100 && machine.process ? { ...machine.process } : undefined),
    argv: () => ['hog'],
    environment: () => ({}),
    tag() {},
    pulse() {},
    startedAt: () => 0,
    signal(_, signal) {
      if (signal === 'SIGTERM' || signal === 'SIGKILL') machine.signals.push([signal, machine.now]);
      if (signal === 'SIGKILL') onKill(machine);
      return 'sent';
    },
  };
  const clock = { now: () => machine.now, elapsed: () => machine.now };
  const claim = { kind: 'daemon', owner: OWNER, leader: machine.process, since: 0, known: [], spares: () => false };
  const census = new Census({ source, clock, variables: [] }, () => [{ claims: () => [claim] }]);
  const enforcer = new Enforcer({ source, clock, census, wake() {} });
  const target = { owner: OWNER, graceMs: GRACE_MS, describe: () => 'hog', log: (entry) => machine.log.push(entry) };

  /** Orders a stop for each cause in one pass, and runs passes until it is over. */
  function stopFor(...causes) {
    enforcer.enforce(causes.map((cause) => ({ do: 'stop', target, cause })));
    for (let passes = 0; enforcer.busy && passes < 1000; passes++, machine.now += PASS_MS) {
      census.survey({ fresh: enforcer.beginning, thorough: true });
      enforcer.advance();
    }
    expect(enforcer.busy).toBe(false);
    return { messages: machine.log.map(({ message }) => message), signals: machine.signals };
  }
  return { stopFor };
}

const exits = (machine) => delete machine.process;

test.for([
  ['first', [AT_CAP, IDLE]],
  ['last', [IDLE, AT_CAP]],
])('the harshest order wins when it comes %s, and the stop is logged once', ([, causes]) => {
  const { messages, signals } = machineWhere(exits).stopFor(...causes);
  expect(signals).toEqual([
    ['SIGTERM', 10_000],
    ['SIGKILL', 10_200],
  ]);
  expect(messages).toEqual(["stopped hog (pid 100) with KILL: it reached the call's task limit of 10 (peak 11)"]);
});

test('a stop that no limit has caused gives the whole grace period', () => {
  expect(machineWhere(exits).stopFor(IDLE).signals).toEqual([
    ['SIGTERM', 10_000],
    ['SIGKILL', 10_000 + GRACE_MS],
  ]);
});

test('a killed process that has given up its memory and is still exiting is no survivor', () => {
  const { messages } = machineWhere((machine) => Object.assign(machine.process, { rss: 0 })).stopFor(IDLE);
  expect(messages).toEqual(['stopped hog (pid 100) with KILL: it was idle for 60s']);
});

test('a process that KILL does not move is a survivor', () => {
  const { messages } = machineWhere(() => {}).stopFor(IDLE);
  expect(messages).toEqual(['could not stop hog (pid 100): it does not respond to KILL']);
});
