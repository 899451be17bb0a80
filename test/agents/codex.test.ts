import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { alive, until } from '../support/box.js';
import { editCodexConfig, sandboxCodex, subjectNamed } from './subjects.js';
import { hog, Trial } from './trial.js';

const CODEX = subjectNamed('codex');

test.for([false, true])('each way of running a command is one call (sandbox: %s)', async (sandboxed, context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const { box, agents } = trial;
  if (sandboxed) sandboxCodex(box);
  box.write(join(box.home, '.profile'), 'export CHOSEN=profile\n');
  box.write(join(box.home, '.codex/rules/test.rules'), 'prefix_rule(pattern=["mkdir"], decision="allow")\n');
  box.write(
    '../bin/own-tool',
    '#!/bin/sh\necho "call=$BERTH_CALL own=$BASH_ENV$ZDOTDIR traces=$(env | grep -ci berth_codex)"\n',
    0o755,
  );
  const ways = [
    {},
    { login: false },
    { workdir: box.home },
    { tty: true },
    { shell: 'sh' },
    { shell: 'zsh' },
    { shell: 'zsh', workdir: box.home },
  ];
  const allowed = join(box.home, 'allowed');
  agents.steps([...ways.map((input) => ({ sh: 'own-tool', input })), 'echo "$CHOSEN"', `mkdir ${allowed}`]);
  await trial.play('codex', { CHOSEN: 'launch' });

  const results = agents.results();
  for (const [at, way] of ways.entries()) expect(results[at], JSON.stringify(way)).toMatch(/call=\d+ own= traces=0/);
  expect(results.at(-2)).toContain('\nlaunch\n');
  expect(existsSync(allowed)).toBe(true);
  expect(await trial.log('call')).toHaveLength(results.length);
});

test("the user's own BASH_ENV and ZDOTDIR still count", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const BASH_ENV = trial.box.write('../own/bash-env', 'greet() { echo "bash $BASH_ENV"; }\n');
  trial.box.write('../own/.zshenv', 'greet() { echo "zsh $ZDOTDIR"; }\n');
  const ZDOTDIR = trial.box.path('../own');
  trial.agents.steps(['greet', { sh: 'greet', input: { shell: 'zsh', login: false } }]);
  await trial.play('codex', { BASH_ENV, ZDOTDIR });
  expect(trial.agents.results()).toEqual([
    expect.stringContaining(`bash ${BASH_ENV}`),
    expect.stringContaining(`zsh ${ZDOTDIR}`),
  ]);
  expect(await trial.log('call')).toHaveLength(2);
});

test.for([false, true])('inherit = "core" still gets its calls capped (sandbox: %s)', async (sandboxed, context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  if (sandboxed) sandboxCodex(trial.box);
  editCodexConfig(trial.box, { tables: '[shell_environment_policy]\ninherit = "core"\nset = { OWN = "kept" }' });
  trial.box.config('[limits]\ncall_tasks = 20\n');
  trial.agents.steps(['echo "$OWN"; for n in $(seq 40); do sleep 60 & done; wait']);
  await trial.play('codex');
  expect(trial.agents.results()[0]).toMatch(/kept.*the call's task limit of 20/s);
});

test("a sandbox that can write Berth's state gets no wrapper outside it", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  sandboxCodex(trial.box, { writableTmp: true });
  trial.agents.steps([
    'echo "call=$BERTH_CALL."; until [ -e told ]; do sleep 0.1; done',
    'until [ -e told ]; do sleep 0.1; done',
  ]);
  const played = trial.play('codex');
  await until(async () => (await trial.log('problem')).length > 0, 90_000);
  trial.box.write('told', '');
  expect(await played).toContain('Codex ran a command outside the call wrapper');
  expect(trial.agents.results()[0]).toContain('call=.');
});

test('a Codex that lacks a flag is not given it', async (context) => {
  const { box } = await Trial.open(context, 'run');
  const codex = box.write('old/codex', '#!/bin/sh\n[ "$1" = --help ] && echo Usage || echo "arguments: $*"\n', 0o755);
  expect(await box.berth(['run', codex, 'a prompt'])).toMatchObject({ stdout: 'arguments: a prompt\n', stderr: '' });
});

test('killing the launcher alone leaves the real Codex supervised', async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  trial.agents.steps([trial.sleep(1)]);
  const started = trial.start('codex');
  await until(() => trial.marked().has(1), 90_000);
  const agent = await trial.agentPid(CODEX);
  const launcher = Number((await trial.box.run(['ps', '-o', 'ppid=', `${agent}`])).stdout);
  expect(launcher).not.toBe(started.pid);
  process.kill(launcher, 'SIGKILL');
  await started.done;
  expect([await trial.agentPid(CODEX), trial.marked().has(1)]).toEqual([agent, true]);
  process.kill(agent, 'SIGKILL');
  await trial.ended();
});

/** Does what the user does under /hooks. */
async function approveHooks({ box }: Trial): Promise<void> {
  const server = box.start(['codex', 'app-server']);
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
  send({ id: 2, method: 'hooks/list', params: { cwds: [box.cwd] } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    const [{ key, currentHash, trustStatus }] = result.data[0].hooks;
    expect(trustStatus).toBe('untrusted');
    editCodexConfig(box, { tables: `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"` });
    break;
  }
  server.stdin.end();
  await server.done;
}

test('setup leaves trust to the user, and once trusted its hook supervises a Codex with no launcher', async (context) => {
  const trial = await Trial.open(context, 'direct', 'codex');
  const { box, agents } = trial;
  box.config('[limits]\ntree_memory = "200M"\n');
  const config = box.read(join(box.home, '.codex/config.toml'));
  expect((await box.berth(['setup'])).stdout).toMatch(/type \/hooks, and approve.*Without codex's launcher/s);
  expect(box.read(join(box.home, '.codex/config.toml'))).toBe(config);
  await approveHooks(trial);

  let agent = 0;
  agents.steps([
    trial.leftovers,
    hog(400),
    async () => {
      agent = await trial.agentPid(CODEX);
      return undefined;
    },
  ]);
  await trial.play('codex');
  await trial.ended();
  expect([agent > 0, alive(agent)]).toEqual([true, false]);
  expect(await trial.log('capped')).toMatchObject([{ scope: 'tree' }]);
});

test("with --no-env, Codex's own login snapshot still applies", async (context) => {
  const { box, agents } = await Trial.open(context, 'run', 'codex');
  box.write(join(box.home, '.profile'), 'export FROM_PROFILE=yes\n');
  agents.steps(['echo "profile=$FROM_PROFILE call=$BERTH_CALL"']);
  await box.berth(['run', '--no-env', ...agents.argv('codex')]);
  expect(agents.results()[0]).toMatch(/profile=yes call=\d+/);
});

test('an account whose shell is zsh keeps the launch environment too', async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const { box, agents } = trial;
  // Codex takes the shell from the user database.
  const passwd = box.write('../passwd', box.read('/etc/passwd').replaceAll(':/bin/bash', ':/bin/zsh'));
  const codex = box.write(
    '../zsh/codex',
    `#!/bin/sh\nexec bwrap --dev-bind / / --ro-bind ${passwd} /etc/passwd codex "$@"\n`,
    0o755,
  );
  box.write(join(box.home, '.zprofile'), 'export CHOSEN=profile\n');
  const sh = 'echo "zsh=${ZSH_VERSION:+yes} call=$BERTH_CALL $CHOSEN own=$ZDOTDIR."; command -v berth';
  agents.steps([sh, sh, { sh, input: { workdir: box.home } }]);
  await box.berth(['run', codex, ...agents.argv('codex').slice(1)], { env: { CHOSEN: 'launch' } });
  expect(agents.results()).toEqual(
    Array(3).fill(expect.stringMatching(/zsh=yes call=\d+ launch own=\.\n\S+\/bin\/berth/)),
  );
});
