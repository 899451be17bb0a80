import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, need, which } from '../../support/box.js';

const STAND_IN = /\/integrations\/stand-ins\/pkill\/pkill$/;
const RESET = 'export PATH=/usr/bin:/bin; READ="$READ $1"';

function call(box: Box, shell: string, args: string[], env = {}) {
  const inner = `BERTH_REAL_SHELL='${which(shell)}' exec "$BERTH_SHELL" "$@" </dev/null`;
  return box.berth(['run', '--no-env', '--', 'sh', '-c', inner, 'sh', ...args], { env });
}

test.for([
  ['bash', '-c', ' env'],
  ['bash', '-lc', ' profile env'],
  ['zsh', '-c', ' zshenv'],
  ['zsh', '-lc', ' zshenv zprofile zlogin'],
])("%s %s reads the user's files, and still finds the stand-in first", async ([shell, flags, read], context) => {
  need(context, which(shell) && which('pkill'), `${shell} and pkill`);
  const box = new Box();
  for (const name of ['env', 'profile', 'dot/.zshenv', 'dot/.zprofile', 'dot/.zlogin']) {
    box.write(join(box.home, name === 'profile' ? '.profile' : name), RESET.replace('$1', name.replace('dot/.', '')));
  }
  const env = { BASH_ENV: '$HOME/env', ZDOTDIR: join(box.home, 'dot') };
  const script = 'command -v pkill; echo "$READ"; printenv BASH_ENV ZDOTDIR; env | grep -c -e START_UP -e _OWN_; trap';
  const { stdout, stderr } = await call(box, shell, [flags, script], env);
  expect(stdout.split('\n'), stderr).toEqual([
    expect.stringMatching(STAND_IN),
    read,
    env.BASH_ENV,
    env.ZDOTDIR,
    '0',
    '',
  ]);
});

test.for(['bash', 'zsh'])("the stand-in outlasts Codex's snapshot in %s", async (shell, context) => {
  need(context, which(shell) && which('pkill'), `${shell} and pkill`);
  const box = new Box();
  const env = { BASH_ENV: box.write(join(box.home, '.zshenv'), 'PATH=/usr/bin:/bin') };
  const inner = 'command -v pkill; printenv BASH_ENV ZDOTDIR BERTH_START_UP';
  const script = `__CODEX_SNAPSHOT_OVERRIDE_0=\nPATH=/usr/bin:/bin\nexec '${which(shell)}' -c '${inner}'`;
  const { stdout, stderr } = await call(box, shell, ['-c', script], env);
  expect(stdout.split('\n'), stderr).toEqual([expect.stringMatching(STAND_IN), env.BASH_ENV, '']);
});

test('a tool that is not installed has no stand-in, and none has when the config says "any"', async (context) => {
  need(context, which('pkill'), 'pkill');
  const box = new Box();
  box.write('few/killall', '#!/bin/sh\n', 0o755);
  const script = 'for tool in pkill killall fuser; do command -v $tool; done';
  const line = `PATH='${box.path('few')}' BERTH_REAL_SHELL=/bin/sh "$BERTH_SHELL" -c '${script}'`;
  const found = async () => (await box.berth(['run', '--no-env', '--', 'sh', '-c', line])).stdout;
  expect(await found()).toMatch(/^\S+\/stand-ins\/killall\/killall\n$/);
  box.config('[reach]\nkill_by_name = "any"\n');
  expect(await found()).toBe(`${box.path('few/killall')}\n`);
});
