import { chmodSync, copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, Box, until, which } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { holdOffReplacement } from '../view/scene.js';
import { startIsland } from './island.js';

const AGENTS = ['claude', 'codex', 'opencode', 'pi', 'gemini', 'copilot', 'qwen'];
const findingsOf = async (box: Box, args: string[] = [], env = {}) =>
  (await box.json(['doctor', ...args], { env })).findings;
const having = (fields: object) => expect.arrayContaining([expect.objectContaining(fields)]);

test('on a machine that never had Berth, it reports the level, the shell and each wrapper', async (context) => {
  const box = new Box();
  for (const agent of AGENTS) box.write(`../bin/${agent}`, '#!/bin/sh\nexit 9\n', 0o755);
  box.write('../home/.bash_profile', 'export SENTINEL=made-up-secret-value');
  const report = await startIsland(context, box).doctor();
  expect(report).toMatchObject({ status: 0, ok: true, problems: [] });
  expect(report.of('protection')[0].message).toMatch(/^watchdog: .*\(.+\)$/);
  expect(report.of('shell')[0].message).toMatch(/bash answered in [\d.]+m?s, and gives sessions \d+ variable/);
  expect(report.of('wrapper').map(({ agent }) => agent)).toEqual([undefined, ...AGENTS]);
  expect(report.of('setup').map(({ remedy }) => /`berth setup (\w+)`/.exec(remedy)[1])).toEqual(AGENTS);
  expect(report.findings.filter(({ level, remedy }) => level !== 'ok' && !remedy)).toEqual([]);
  expect(JSON.stringify(report)).not.toContain('made-up-secret-value');
});

test('the last line says "No problems" only once every installed agent would run under Berth', async (context) => {
  const box = new Box();
  for (const agent of ['codex', 'pi']) box.write(`../bin/${agent}`, '#!/bin/sh\n', 0o755);
  const { sh } = startIsland(context, box);
  const verdict = async (before: string) => (await sh(`${before} >/dev/null; berth doctor | tail -n 1`)).stdout;
  expect(await verdict('berth setup pi')).toMatch(
    /^\d notes\. codex would run unsupervised\. pi would start without Berth's launcher\.\n$/,
  );
  expect(await verdict('berth setup --path >/dev/null; . ~/.bashrc')).toMatch(/^No problems/);
});

test('notices an installed wrapper that does not fire, even from inside a call', async () => {
  const box = new Box();
  box.write('../bin/claude', '#!/bin/sh\n', 0o755);
  await box.berth(['setup', 'claude']);
  const wrapper = (findings) => findings.find(({ check, agent }) => check === 'wrapper' && agent === 'claude');
  expect(wrapper(await findingsOf(box)).level).toBe('ok');

  box.write('.claude/settings.json', '{"env":{"CLAUDE_CODE_SHELL":"/bin/bash"}}');
  expect(wrapper(await findingsOf(box))).toMatchObject({
    level: 'problem',
    message: expect.stringContaining('something else'),
  });
  const PATH = `${box.home}/.local/share/berth/bin:${box.env.PATH}`;
  expect(wrapper(await findingsOf(box, [], { PATH }))).toMatchObject({
    level: 'note',
    message: expect.stringContaining('fires only through its launcher'),
  });
  rmSync(box.path('.claude'), { recursive: true });

  const shell = box.write('../home/.local/share/berth/claude/bash', '#!/bin/sh\nexec sh "$@"\n');
  const { stdout } = await box.berth(['run', '--no-env', 'sh', '-c', '$BERTH_SHELL -c "berth doctor --json"']);
  expect(wrapper(JSON.parse(stdout).findings)).toMatchObject({
    level: 'problem',
    message: expect.stringContaining('outside it'),
  });
  rmSync(shell);
  expect(await findingsOf(box)).toEqual(having({ check: 'setup', level: 'problem', items: [shell] }));
});

test('names a broken config and an rc file that never finishes', async () => {
  const box = new Box();
  box.config('[limits]\ncall_memory = "lots"');
  box.write('../home/.bash_profile', 'exec sh');
  const findings = await findingsOf(box);
  expect(findings).toEqual(
    having({ check: 'config', level: 'problem', items: [expect.stringContaining('call_memory')] }),
  );
  expect(findings).toEqual(having({ check: 'shell', level: 'problem', items: [expect.stringContaining('`exec`')] }));
});

test('replaces a suspended supervisor only with --fix, and its sessions live on', async () => {
  const box = new Box();
  const session = await startSession(box);
  const { pid } = await box.json(['daemon', 'status']);
  const lock = await holdOffReplacement(box);
  process.kill(pid, 'SIGSTOP');
  expect(await findingsOf(box)).toEqual(having({ check: 'supervisor', level: 'problem', pids: [pid], fixable: true }));
  expect(alive(pid)).toBe(true);
  lock.release();
  expect(await findingsOf(box, ['--fix'])).toEqual(having({ check: 'supervisor', level: 'ok' }));
  expect([pid, session.pid].map(alive)).toEqual([false, true]);
  expect((await box.json(['ps'])).sessions.map(({ id }) => id)).toEqual([session.id]);
  await session.end();
});

test('checks the rest when the supervisor cannot start', async () => {
  const box = new Box();
  box.write('../home/.claude/session-env/one/sessionstart-hook-0.sh', 'export A=1\n'.repeat(8000));
  const env = { BERTH_HOME: join(box.write('a-file', ''), 'berth') };
  const findings = await findingsOf(box, [], env);
  expect(findings[0]).toMatchObject({
    check: 'supervisor',
    level: 'problem',
    remedy: expect.stringContaining(env.BERTH_HOME),
  });
  expect(findings).toEqual(having({ check: 'env-files', message: expect.stringContaining('long commands fail') }));
  expect((await box.berth(['doctor'], { env })).status).toBe(1);
});

test("a dead agent's markers make a suspect, which --fix leaves running", async (context) => {
  const box = new Box();
  const { sh, doctor } = startIsland(context, box);
  copyFileSync(which('sleep'), box.path('ssh-agent'));
  const start = async (line: string) => {
    const name = `pid-${Math.random()}`;
    await sh(`${line.replace('RUN', () => `setsid sh -c 'echo $$ >${name}; exec "$0" 300'`)} &`);
    return box.pid(name);
  };
  const live = await start('RUN sleep');
  // Codex's updater outlives `codex app-server daemon stop`, and must not pass for the agent of every later leftover.
  copyFileSync(which('sh'), box.path('codex'));
  box.write('serve.sh', 'CODEX_THREAD_ID=served setsid sleep 300 & echo $! >served; wait');
  await sh('./codex serve.sh app-server daemon pid-update-loop &');
  await box.pid('served');
  const suspects = [
    await start('CLAUDE_PID=99999 RUN sleep'),
    await start(`CLAUDE_PID=${live} CLAUDE_CODE_MESSAGING_SOCKET=/tmp/cc-socks/99999.sock RUN sleep`),
    await start('OPENCODE_PID=99999 RUN sleep'),
    await start('CODEX_THREAD_ID=made-up-thread RUN sleep'),
  ];
  await start(`CLAUDE_PID=${live} RUN sleep`);
  await start('CLAUDE_PID=99999 RUN ./ssh-agent');
  await sh('CLAUDE_PID=99999 berth run --no-env berth keep -- sleep 300');

  const report = await doctor('--fix');
  expect(report.of('suspects')[0].pids.toSorted()).toEqual(suspects.toSorted());
  expect(JSON.stringify(report)).not.toContain('made-up-thread');
  expect([
    report.status,
    (await sh(`for pid in ${suspects.join(' ')}; do kill -0 $pid || echo gone; done`)).stdout,
  ]).toEqual([0, '']);
});

test('reports an unsupervised agent whose terminal has closed', async (context) => {
  const box = new Box();
  copyFileSync(which('sleep'), box.path('opencode'));
  chmodSync(box.path('opencode'), 0o755);
  const terminal = new Terminal(context, box, ['sh', '-c', `trap '' HUP; echo $$ >agent; exec ./opencode 300`]);
  const pid = await box.pid('agent');
  const checks = async () =>
    (await findingsOf(box, ['--fix'])).filter(({ pids }) => pids?.includes(pid)).map(({ check }) => check);
  expect(await checks()).toEqual(['unsupervised']);
  terminal.close();
  await until(async () => (await checks()).includes('closed-terminal'));
  expect(alive(pid)).toBe(true);
  process.kill(pid);
});
