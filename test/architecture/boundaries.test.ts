import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';

// layers.test.ts checks which folder imports which. These are the boundaries that no folder shows.
const SOURCE = join(CHECKOUT, 'src');
const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.ts'));
const read = (file: string) => readFileSync(join(SOURCE, file), 'utf8');
const outsideSystem = (pattern: RegExp) =>
  files.filter((file) => !file.startsWith('system/') && pattern.test(read(file))).sort();

const ASKS_WHICH_SYSTEM =
  /process\.platform|\bplatform\b[^\n]* = process\b|\{[^}]*\b(platform|type)\b[^}]*\} from 'node:os'|'(darwin|linux|win32)'|\b(IS_|is)(WINDOWS|Windows|MAC|Mac|DARWIN|Darwin|LINUX|Linux)\b/;
const SETS_TIMER = /\bset(Timeout|Interval|Immediate)\b|node:timers|AbortSignal\.timeout/;
/** The folders whose code runs in the supervisor and decides what becomes of a process. */
const POLICY = /^(supervisor|guards|sessions|daemons|containers|engine|alerts|reports)\//;

test('only src/system asks which system this is', () => {
  expect(files.length).toBeGreaterThan(100);
  expect(outsideSystem(ASKS_WHICH_SYSTEM)).toEqual([]);
});

test.each([
  "process.platform === 'win32'",
  'const { platform } = process;',
  "import { platform } from 'node:os';",
  "system.name === 'darwin'",
  'if (isWindows) return;',
])('%s asks which system this is', (line) => expect(line).toMatch(ASKS_WHICH_SYSTEM));

test('only the enforcer orders a stop', () => {
  expect(outsideSystem(/\bReaper\b/)).toEqual(['engine/enforcer.ts', 'engine/reaper.ts']);
  expect(outsideSystem(/\baskEngine\(\);/)).toEqual(['engine/enforcer.ts']);
  expect(outsideSystem(/\.askToStop\(/)).toEqual(['containers/life-cycle.ts']);
  expect(outsideSystem(/event: '(stopped|survived|saving)',/)).toEqual(['engine/enforcer.ts']);
});

test("only Berth's own processes are ended without the enforcer", () => {
  expect(outsideSystem(/(?<!function )\bkill(OwnProcess|ChildGroup)\(/)).toEqual([
    // The notify command, a relay, the shell of a probe, doctor's trial call, and a hung supervisor.
    'alerts/notifier.ts',
    'daemons/brokers/foreign/relay-process.ts',
    'daemons/probes.ts',
    'doctor/trial.ts',
    'engine/hung-supervisor/replace.ts',
  ]);
});

test('only the reaper signals a process in order to end it', () => {
  expect(outsideSystem(/\.signal\(|\.killAll\(|killByPid|kill\('SIG(KILL|TERM)/)).toEqual([
    'engine/reaper.ts',
    // It passes on a call's own kill by name.
    'guards/reach/deliver.ts',
    'supervisor/guarding/signals.ts',
  ]);
  expect([...new Set(read('supervisor/guarding/signals.ts').match(/SIG[A-Z]+/g))]).toEqual(['SIGSTOP', 'SIGCONT']);
});

test('no timer drives policy outside the scheduler', () => {
  const notInTheSupervisor = [
    'daemons/brokers/foreign/relay-client.ts',
    'daemons/brokers/foreign/relay.ts',
    'engine/hung-supervisor/replace.ts',
    'guards/reach/kill-by-name.ts',
  ];
  const boundAWait = [
    'containers/tracker.ts',
    'daemons/brokers/pool.ts',
    'daemons/brokers/stop.ts',
    'engine/containment/cgroup/delegate.ts',
    'sessions/environment-file.ts',
    'supervisor/helper-line.ts',
    'supervisor/services/hook.ts',
    'supervisor/services/launcher.ts',
    // It lets the reply to `berth daemon stop` go out before the exit.
    'supervisor/main.ts',
  ];
  const onlyAskForAPass = ['engine/containment/job/containment.ts', 'supervisor/services/call.ts'];
  const others = [...notInTheSupervisor, ...boundAWait, ...onlyAskForAPass];
  const withTimers = outsideSystem(SETS_TIMER).filter((file) => POLICY.test(file));
  expect(withTimers.filter((file) => !others.includes(file))).toEqual(['supervisor/scheduler.ts']);
  expect(withTimers.filter((file) => /\benforcer\.(stop|enforce|killNow)/.test(read(file)))).toEqual([]);
  expect(outsideSystem(/(?<!function )\brunPass\(/)).toEqual(['supervisor/scheduler.ts']);
});
