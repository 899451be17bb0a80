import { existsSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { identify, processes } from '../../src/system/processes.js';
import { RELEASED } from '../../src/system/tag.js';
import { alive, dispose, need, until, which } from '../support/box.js';
import { BASH, SHELLS, ZSH } from './shells.js';
import { User } from './user.js';

// As in the supervisor, whose own tag lets it tag a shell before the shell can fork.
processes.setTag(identify(process.pid), { session: RELEASED, call: 0 });

const HISTORY = {
  bash: 'HISTFILE=~/.history',
  zsh: 'HISTFILE=~/.history SAVEHIST=9',
  tcsh: 'set history=9 savehist=9',
};

test.for(['export P=1', 'export P=1; . ~/.bashrc'])(
  'bash reads .bashrc once beside the profile `%s`',
  async (line, context) => {
    const user = new User(context);
    user.write('.bash_profile', line);
    user.rc('export K=1');
    expect((await user.launch()).env).toMatchObject({ P: '1', K: '1' });
    expect(user.starts).toBe(1);
  },
);

test('an exported function is left out, and the value beside it is whole', async (context) => {
  const user = new User(context);
  user.rc('f() { :; }; export -f f', "export M=$'a\\nB=c' EMPTY=", 'set -a');
  const { set } = await user.launch();
  expect(set).toMatchObject({ M: 'a\nB=c', EMPTY: '' });
  expect(Object.keys(set).filter((name) => /^B|berth/i.test(name))).toEqual([]);
});

test('an rc can skip work by the marker', async (context) => {
  const user = new User(context);
  user.rc('[ -z "$BERTH_PROBE" ] && exec sh', 'export K=1');
  expect(await user.value('K')).toBe('1');
});

test('a caller inside a probe starts none', async (context) => {
  const user = new User(context);
  user.rc('export K=1');
  expect([await user.value('K', { env: { BERTH_PROBE: '1' } }), user.starts]).toEqual([undefined, 0]);
});

test.for([BASH, ZSH])('$name leaves its history and logout file alone', async (shell, context) => {
  const user = new User(context, shell);
  user.write('history', 'one', 'two');
  for (const name of ['.bash_logout', '.zlogout']) user.write(name, ': >~/logged-out');
  user.rc('HISTFILE=~/history SAVEHIST=1', shell === ZSH ? 'print -s three' : 'history -s three');
  await user.value('K');
  expect([user.box.read(user.home('history')), existsSync(user.home('logged-out'))]).toEqual(['one\ntwo\n', false]);
});

test.for(SHELLS.filter(({ name }) => name in HISTORY))(
  '$name keeps its history when the rc execs',
  async (shell, context) => {
    const user = new User(context, shell);
    const history = user.write('.history', 'one', 'two');
    user.rc(HISTORY[shell.name], shell.exec('/bin/sh'));
    await user.launch();
    expect(user.box.read(history)).toBe('one\ntwo\n');
  },
);

test('an unknown shell degrades to sh with a notice', async (context) => {
  const user = new User(context);
  user.write('.profile', 'export K=1');
  const { env, problems } = await user.launch({ env: { SHELL: user.box.write('oddsh', '#!/bin/sh\n', 0o755) } });
  expect([env.K, problems]).toEqual(['1', [expect.stringMatching(/oddsh is not a shell that Berth can ask/)]]);
});

test('a shell is found by its link, by its bare name, or by the setting', async (context) => {
  const user = new User(context, ZSH);
  user.rc('export K=1');
  symlinkSync(which('zsh'), user.box.path('mine'));
  for (const SHELL of [user.box.path('mine'), 'zsh']) expect(await user.value('K', { env: { SHELL } })).toBe('1');
  expect(await user.value('K', { env: { SHELL: '/bin/sh' }, settings: { shell: 'zsh' } })).toBe('1');
});

test.for([{ SHELL: '/nowhere/zsh' }, { HOME: '/nowhere' }])(
  '%o gives one line and the inherited environment',
  async (env, context) => {
    const { set, problems } = await new User(context).launch({ env });
    expect([set, problems]).toEqual([{}, [expect.stringMatching(/could not be started.*ENOENT.*Correct SHELL/)]]);
  },
);

test('a state directory that cannot be written gives one line', async (context) => {
  const user = new User(context);
  user.box.write(user.stateDir, 'a file');
  expect((await user.launch()).problems).toEqual([expect.stringContaining('berth doctor')]);
});

test('output past the limit is refused', async (context) => {
  const user = new User(context);
  user.rc('set +x; big=$(printf %100000s); for i in {1..90}; do export "V$i=$big"; done');
  const { set, problems } = await user.launch();
  expect([set, problems]).toEqual([{}, [expect.stringContaining('more than 8 MiB')]]);
});

test('strays go by proof of ownership, and a look-alike stays', async (context) => {
  need(context, which('setsid'), 'setsid');
  const user = new User(context);
  user.write('stray', 'trap "" TERM', 'echo $$ >"$1"', 'exec sleep 600');
  const start = (prefix, name) => `${prefix} /bin/sh ~/stray ~/${name} &\nuntil [ -s ~/${name} ]; do sleep 0.01; done`;
  user.rc(start('setsid', 'a'), start('env -i', 'b'), start('setsid env -i', 'c'));
  const bystander = user.box.start(['sleep', '600']);
  await user.value('K');
  const pids = await Promise.all(['a', 'b', 'c'].map((name) => user.box.pid(user.home(name))));
  await until(() => !pids.some(alive) && user.stopped.length === 3);
  expect(alive(bystander.pid)).toBe(true);
});

test('an exported ssh-agent stays usable and is replaced when it dies, and an unexported one goes', async (context) => {
  need(context, which('ssh-agent'), 'ssh-agent');
  const user = new User(context);
  user.rc('(eval "$(ssh-agent -s)"; echo $SSH_AGENT_PID >~/unexported)', 'eval "$(ssh-agent -s)"');
  const agents = [];
  onTestFinished(() => agents.forEach(dispose));
  for (const starts of [1, 2]) {
    const { env } = await user.launch();
    agents.push(Number(env.SSH_AGENT_PID));
    const unexported = await user.box.pid(user.home('unexported'));
    await until(() => !alive(unexported) && user.stopped.length === starts);
    expect((await user.box.run(['ssh-add', '-l'], { env })).stdout).toContain('no identities');
    const chosen = await user.launch({ env: { SSH_AUTH_SOCK: '/dev/null' } });
    expect([chosen.env.SSH_AGENT_PID, user.starts]).toEqual([undefined, starts]);
    process.kill(Number(env.SSH_AGENT_PID), 'SIGKILL');
    await until(() => !agents.some(alive));
  }
});
