import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FINAL_TEXT } from '../support/agents.js';
import { alive, dispose, until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { ASKING } from './prompts.js';
import { Trial } from './trial.js';

const READY = { codex: /mock.* · /, pi: /mock\s*$/m, opencode: /Ask anything/, gemini: /Type your message/ };
const ARGUMENTS = {
  codex: [],
  pi: ['--provider', 'mock', '--model', 'mock'],
  opencode: [],
  gemini: ['--model', 'gemini-2.5-flash', '--yolo'],
};

async function open(context, trial: Trial, name: string, env = {}, prefix = trial.prefix): Promise<Terminal> {
  const terminal = new Terminal(context, trial.box, [...prefix, name, ...ARGUMENTS[name]], { env });
  await terminal.see(READY[name]);
  return terminal;
}

async function begin({ agents }: Trial, terminal: Terminal, scenario: string, command: string): Promise<void> {
  agents.steps([command], scenario);
  await terminal.enter(`RUN:${scenario}`);
  // A UI that is still starting, or that took fast typing for a paste, keeps the prompt in its editor.
  await until(async () => {
    await sleep(300);
    return JSON.stringify(agents.requests).includes(`RUN:${scenario}`) || terminal.press('Enter');
  }, 90_000);
}

/** Plays a scenario of one command, and returns its output. */
async function play(trial: Trial, terminal: Terminal, scenario: string, command: string): Promise<string> {
  const finished = () => terminal.screen().split(FINAL_TEXT).length;
  const before = finished();
  await begin(trial, terminal, scenario, command);
  const output = await until(() => trial.agents.results(scenario)[0], 90_000);
  await until(() => finished() > before, 90_000);
  return output;
}

/** Goes through a permission prompt, its answer and an interrupt, none of which may leave a stale report. */
async function followActivity(trial: Trial, terminal: Terminal, question: string): Promise<void> {
  const reports = async (activity: string) => (await trial.sessions())[0].reported?.activity === activity;
  await until(() => reports('idle'), 90_000);
  await begin(trial, terminal, 'ask', `touch allowed; ${trial.sleep(4)}`);
  await terminal.see(question);
  // Reading the log does not wake the supervisor, so it has noticed by itself.
  await until(async () => (await trial.log('alert')).length, 15_000);
  await until(() => reports('waiting'), 90_000);
  terminal.press('Enter');
  await until(async () => trial.marked().has(4) && (await reports('working')), 90_000);
  // opencode wants it twice.
  await until(async () => (await reports('idle')) || terminal.press('Escape'), 90_000);
  expect(await trial.log('alert-ended')).toMatchObject([{ alert: { kind: 'needs-you' } }]);
}

async function quit(terminal: Terminal): Promise<void> {
  // Gemini CLI wants it twice, and a UI may still be ending its turn.
  await until(async () => {
    terminal.press('C-d');
    await sleep(300);
    return terminal.tmux('display', '-p', '#{pane_dead}').startsWith('1');
  }, 90_000);
  expect(await terminal.exited()).toBe(0);
}

test.for(['codex', 'pi', 'opencode', 'gemini'] as const)(
  "%s's terminal UI takes a prompt, reports what it does and exits cleanly",
  async (name, context) => {
    const trial = await Trial.open(context, 'run', name);
    trial.agents.skipOnboarding();
    ASKING[name].configure(trial.box);
    // Only its start hook tells where Gemini CLI's transcript is.
    if (name === 'gemini') await trial.box.berth(['setup', name]);
    const terminal = await open(context, trial, name);
    expect(await play(trial, terminal, 'go', `${trial.leftovers}; echo "call=$BERTH_CALL"`)).toMatch(/call=\d+/);
    expect(trial.marked().has(2)).toBe(true);
    await followActivity(trial, terminal, ASKING[name].question);
    await quit(terminal);
    await trial.ended();
  },
);

test('two Codex terminals keep their own environments and lives, and spare a shared daemon', async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const { box } = trial;
  trial.agents.skipOnboarding();
  const started = await box.run(['berth', 'run', '--', 'sh', '-c', 'codex app-server daemon start'], {
    env: { WHO: 'daemon' },
  });
  expect(started, started.stderr).toMatchObject({ status: 0, stderr: expect.stringContaining('spared codex') });
  const recorded = (name) => JSON.parse(box.read(join(box.home, `.codex/app-server-daemon/${name}.pid`))).pid;
  const daemon = recorded('daemon');
  context.onTestFinished(async () => {
    const updater = await until(() => recorded('daemon-updater'));
    await box.run(['codex', 'app-server', 'daemon', 'stop']);
    dispose(updater);
  });

  const first = await open(context, trial, 'codex', { WHO: 'first' });
  const second = await open(context, trial, 'codex', { WHO: 'second' });
  const leave = (digit) =>
    `setsid ${trial.sleep(digit)} >/dev/null 2>&1 & until pgrep -fx '${trial.sleep(digit)}'; do sleep 0.05; done; echo "I am $WHO"`;
  expect(await play(trial, first, 'one', leave(1))).toContain('I am first');
  expect(await play(trial, second, 'two', leave(2))).toContain('I am second');

  await quit(first);
  expect([...trial.marked().keys()]).toEqual([2]);
  expect(await play(trial, second, 'three', 'echo "still $WHO"')).toContain('still second');
  await quit(second);
  await trial.ended();
  expect(alive(daemon)).toBe(true);
});
