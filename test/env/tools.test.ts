import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { need, which } from '../support/box.js';
import { BASH, SHELLS, ZSH } from './shells.js';
import { User } from './user.js';

const run = (user, line, env = {}) => user.box.berth(['run', 'sh', '-c', line], { env });
const problems = (stderr) => stderr.split('\n').filter((line) => line && !line.includes('imported from'));

test("a tool on the rc's PATH loads its library from the rc's LD_LIBRARY_PATH", async (context) => {
  need(context, which('cc'), 'a C compiler');
  const user = new User(context);
  user.write('sdk/lib/sdk.c', 'int answer(void) { return 42; }');
  user.write('sdk/bin/tool.c', 'int answer(void); int main(void) { return answer(); }');
  const build = 'cc -shared -fPIC -o lib/libsdk.so lib/sdk.c && cc -o bin/tool bin/tool.c -Llib -lsdk';
  expect(await user.box.run(['sh', '-c', build], { cwd: user.home('sdk') })).toMatchObject({ status: 0 });
  user.rc('export PATH=~/sdk/bin:$PATH LD_LIBRARY_PATH=~/sdk/lib');
  expect(await run(user, 'tool')).toMatchObject({ status: 42 });
});

test('a listed name is imported even if it is of a kind that otherwise never is', async (context) => {
  const user = new User(context);
  user.rc('export NODE_OPTIONS=--no-warnings CDPATH=/');
  user.box.config('[env]\nnames = ["NODE_OPTIONS"]');
  expect((await run(user, 'echo "$NODE_OPTIONS ${CDPATH-unset}"')).stdout).toBe('--no-warnings unset\n');
});

test("`fnm use` in one session changes that session's Node alone", async (context) => {
  need(context, which('fnm'), 'fnm');
  const user = new User(context);
  const installation = (version) => user.home(`fnm/node-versions/v${version}.0.0/installation`);
  for (const version of [18, 22])
    user.box.write(`${installation(version)}/bin/node`, `#!/bin/sh\necho ${version}\n`, 0o755);
  mkdirSync(user.home('fnm/aliases'));
  symlinkSync(installation(22), user.home('fnm/aliases/default'));
  user.rc(`export FNM_DIR=~/fnm PATH=$PATH:${dirname(which('fnm'))}`, 'eval "$(fnm env --shell bash)"');
  const env = { PATH: `${user.box.root}/bin:/usr/bin:/bin` };
  const switching = 'node; fnm use 18 >/dev/null; node';
  expect((await run(user, switching, env)).stdout).toBe('22\n18\n');
  expect((await run(user, 'node', env)).stdout).toBe('22\n');
  expect((await run(user, `berth run sh -c '${switching}'`, env)).stdout).toBe('22\n18\n');
  expect(user.starts).toBe(1);
});

test("the rc sees the launch's TMPDIR", async (context) => {
  const user = new User(context);
  user.rc('export DOCKER_HOST=unix://${TMPDIR}podman/api.sock');
  const TMPDIR = `${user.box.cwd}/`;
  expect((await run(user, 'echo $DOCKER_HOST', { TMPDIR })).stdout).toBe(`unix://${TMPDIR}podman/api.sock\n`);
});

const FISH = SHELLS.find(({ name }) => name === 'fish');
/** What zsh-defer does: the line editor calls its handler once a descriptor is readable. */
const DEFERRED = `_zsh-defer-resume() { zle -F $1; source ~/late }
exec {fd}</dev/null; zle -F $fd _zsh-defer-resume`;

test.for([
  ['PROMPT_COMMAND', BASH, "PROMPT_COMMAND='. ~/late'"],
  ['a precmd hook', ZSH, 'load() { source ~/late }; precmd_functions+=(load)'],
  ['zsh-defer', ZSH, DEFERRED],
  ['a fish_prompt handler', FISH, 'function load --on-event fish_prompt; source ~/late; end'],
])('what %s loads at the first prompt is present, and stays fresh', async ([, shell, line], context) => {
  const user = new User(context, shell);
  user.rc(line);
  for (const value of ['1', '2']) {
    user.write('late', shell.set('K', value));
    const { stdout, stderr } = await run(user, 'echo $K');
    expect([stdout, problems(stderr)]).toEqual([`${value}\n`, []]);
  }
});

test.for([
  ['is scheduled for later', ZSH, "sched +1 'export LATE=1'"],
  ['waits for the line editor', ZSH, 'exec {fd}</dev/null; zle -F $fd load'],
  ['hangs at the first prompt', BASH, "PROMPT_COMMAND='sleep 600'"],
  ['leaves at the first prompt', ZSH, 'precmd() { exec true }'],
])('what %s gets a notice, and costs no other variable', async ([, shell, line], context) => {
  const user = new User(context, shell);
  user.rc('export K=1', line);
  const { stdout, stderr } = await run(user, 'echo $K');
  expect([stdout, problems(stderr)]).toEqual(['1\n', [expect.stringMatching(/first prompt.*BERTH_PROBE/)]]);
});

test.for([
  [BASH, "PROMPT_COMMAND='history -c; history -w; history -w ~/history'"],
  [ZSH, 'SAVEHIST=9; precmd() { print -s new; fc -W; fc -W ~/history }'],
])("a prompt hook does not write the user's history (%#)", async ([shell, line], context) => {
  const user = new User(context, shell);
  const history = user.write('history', 'old');
  user.rc('HISTFILE=~/history', 'export K=1', line);
  expect([(await run(user, 'echo $K')).stdout, user.box.read(history)]).toEqual(['1\n', 'old\n']);
});

test("one agent's short deadline is no failure for another", async (context) => {
  const user = new User(context);
  // Berth does not track what `ls` looks at, so the gate's opening is no edit that would end a failure's pause.
  user.rc('until ls ~/gate; do sleep 0.05; done', 'export K=1');
  user.box.config('[agents.pi.env]\ntimeout = "100ms"');
  expect((await user.box.json(['env', '--agent', 'pi'])).status).toBe('failed');
  user.write('gate');
  expect((await run(user, 'echo $K')).stdout).toBe('1\n');
});

test('a shell that hangs and floods its trace holds up no launch with another shell', async (context) => {
  const user = new User(context);
  user.rc('echo $$ >~/probe; while :; do [ -f ~/never ]; done');
  user.write('.zshrc', 'export K=1');
  user.box.config('[env]\ntimeout = "60s"');
  const flooding = user.box.start(['berth', 'run', 'true']);
  await user.box.pid(user.home('probe'));
  expect((await run(user, 'echo $K', { SHELL: which('zsh') })).stdout).toBe('1\n');
  expect(flooding.output.stderr).not.toContain('did not finish');
});
