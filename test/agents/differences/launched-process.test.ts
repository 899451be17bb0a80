// The process that the user starts in a terminal, as tmux, ps, a shell and a script with a timeout see it.
import { readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { AGENT_NAMES, type AgentName, Agents, shellLine } from '../../support/agents.js';
import { alive, Box, dispose, until } from '../../support/box.js';
import { Terminal } from '../../support/terminal.js';

type Way = 'plain' | 'launcher' | 'run';

const proc = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
const isStopped = (pid: number) => /^State:\s+T/m.test(proc(pid, 'status'));
const childrenOf = (pid: number) => proc(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
const familyOf = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(familyOf)];

/** Opens a shell in a terminal. Its `launch` types the agent's name, and resolves while the agent waits for the model. */
async function openShell(context: TestContext, name: AgentName, way: Way) {
  const box = new Box();
  const agents = await Agents.start(context, box, name);
  if (way === 'launcher') {
    await box.berth(['setup', name]);
    box.env.PATH = `${join(box.home, '.local/share/berth/bin')}:${box.env.PATH}`;
  }
  const terminal = new Terminal(context, box, ['bash', '--norc', '-i'], { columns: 400 });
  let typed = 0;
  /** Gives a function that waits for the line's status. */
  function type(line: string): () => Promise<number> {
    const file = `status${++typed}`;
    terminal.press('-l', '--', `${line}; echo $? >${file}\n`);
    return async () => Number(await until(() => box.read(file), 60_000));
  }
  async function launch() {
    let isWaiting = false;
    const waitForGood = () => new Promise<undefined>(() => (isWaiting = true));
    agents.steps([waitForGood]);
    const command = shellLine([...(way === 'run' ? ['berth', 'run'] : []), ...agents.argv(name)]);
    const status = type(
      `clear; (ulimit -Sn 1024; trap '' INT PIPE; echo $BASHPID >launched; exec ${command} 7</etc/passwd)`,
    );
    await until(() => isWaiting, 120_000);
    const launched = await box.pid('launched');
    const agent = way === 'plain' ? launched : childrenOf(launched)[0];
    // Codex and Gemini CLI do their work in a child, which a KILL leaves behind where there is no Berth.
    const family = familyOf(agent);
    const tidy = () => family.forEach(dispose);
    context.onTestFinished(tidy);
    return { launched, agent, status, tidy };
  }
  return { terminal, type, launch };
}

async function observe(context: TestContext, name: AgentName, way: Way) {
  const { terminal, type, launch } = await openShell(context, name, way);
  const first = await launch();
  const names = [terminal.tmux('display', '-p', '#{pane_current_command}'), proc(first.launched, 'comm')].map((one) =>
    one.trim(),
  );
  const inherited = {
    openFiles: /^Max open files.*/m.exec(proc(first.agent, 'limits'))[0],
    ignored: /^SigIgn.*/m.exec(proc(first.agent, 'status'))[0],
    descriptor: readlinkSync(`/proc/${first.agent}/fd/7`),
    leadsItsGroup: proc(first.agent, 'stat').split(') ')[1].split(' ')[2] === String(first.launched),
  };

  const statuses: Record<string, number> = {};
  let { status } = first;
  for (const [how, stop] of Object.entries({
    STOP: () => process.kill(first.launched, 'SIGSTOP'),
    'Ctrl-Z': () => terminal.press('C-z'),
  })) {
    stop();
    statuses[how] = await status();
    await until(() => isStopped(first.agent));
    status = type('fg');
    await until(() => !isStopped(first.agent) && !isStopped(first.launched));
  }
  process.kill(first.launched, 'SIGKILL');
  statuses.KILL = await status();
  await until(() => !alive(first.agent));
  first.tidy();

  // The agent itself dies of a signal here, and the shell must not take that for an exit.
  const second = await launch();
  process.kill(second.agent, 'SIGKILL');
  statuses['KILL of the agent'] = await second.status();
  await terminal.see('Killed');
  second.tidy();

  // Gemini CLI's outer process passes no TERM on, and goes on waiting for its child.
  if (name !== 'gemini') {
    const third = await launch();
    process.kill(third.launched, 'SIGTERM');
    statuses.TERM = await third.status();
  }
  return { names, inherited, statuses };
}

const ROWS = [
  ...AGENT_NAMES.map((name) => ({ name, way: 'launcher' as Way })),
  { name: 'claude' as const, way: 'run' as Way },
];

test.for(ROWS)(
  'the process that starts $name by $way is the agent, for all that can be seen',
  async ({ name, way }, context) => {
    const [plain, supervised] = await Promise.all([observe(context, name, 'plain'), observe(context, name, way)]);
    expect(plain.statuses).toMatchObject({ STOP: 147, 'Ctrl-Z': 148, KILL: 137 });
    // An agent that is a script would otherwise go by its interpreter's name.
    expect(supervised.names).toEqual([name, name]);
    expect(supervised.statuses).toEqual(plain.statuses);
    // Node raises that limit and resets ignored signals as it starts, before `berth run` can look at them.
    const lost = way === 'run' ? { openFiles: expect.any(String), ignored: expect.any(String) } : {};
    expect(supervised.inherited).toEqual({ ...plain.inherited, ...lost });
  },
);
