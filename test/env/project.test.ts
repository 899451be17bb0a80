import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { alive, need, until, which } from '../support/box.js';
import { User } from './user.js';

const TOOLS = [
  {
    tool: 'direnv',
    file: '.envrc',
    text: (value) => `touch ran\nexport K=${value}\nPATH_add bin\n`,
    trust: ['direnv', 'allow'],
  },
  {
    tool: 'mise',
    file: 'mise.toml',
    text: (value) => `[env]\nK = "${value}"\nRAN = "{{exec(command='touch ran')}}"\n_.path = ["./bin"]\n`,
    trust: ['mise', 'trust'],
  },
];

describe.each(TOOLS)('$tool', ({ tool, file, text, trust }) => {
  test('goes on top in a trusted directory, for that directory alone, and is never approved', async (context) => {
    need(context, which(tool), tool);
    const user = new User(context);
    // Mise trusts everything when it believes that it runs in CI.
    user.rc('export K=shell CI=true PATH=/nvm:$PATH');
    const [a, b, untrusted] = ['a', 'b', 'c'].map((name) => dirname(user.box.write(`${name}/${file}`, text(name))));
    for (const cwd of [a, b]) expect((await user.box.run(trust, { cwd })).status).toBe(0);

    expect(await Promise.all([a, b, untrusted].map((cwd) => user.value('K', { cwd })))).toEqual(['a', 'b', 'shell']);
    expect([existsSync(`${a}/ran`), existsSync(`${untrusted}/ran`)]).toEqual([true, false]);
    expect((await user.environments.inspect(user.request({ cwd: untrusted }))).report.untrusted).toEqual([tool]);

    const fromTerminal = { K: 'shell', PATH: `/venv:/nvm:${user.box.env.PATH}` };
    const { env } = await user.launch({ cwd: dirname(user.box.write('a/sub/x', '')), env: fromTerminal });
    expect([env.K, ...env.PATH.split(':').slice(0, 3)]).toEqual(['a', '/venv', `${a}/bin`, '/nvm']);
    expect(await user.value('K', { cwd: a, env: { K: 'mine' } })).toBe('mine');
    expect(await user.value('K', { cwd: a, settings: { [tool]: false } })).toBe('shell');
    expect(await user.value('K', { cwd: a, settings: { import: 'listed' } })).toBeUndefined();
    expect(user.starts).toBe(1);
  });
});

test("an .envrc that fails or hangs costs only the project's values", async (context) => {
  need(context, which('direnv'), 'direnv');
  const user = new User(context);
  user.rc('export K=shell');
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const timeout = 59_000;
  const expectNotice = async (envrc: string, words: string) => {
    user.box.write('.envrc', envrc);
    await user.box.run(['direnv', 'allow']);
    const { env, problems } = await user.launch({ settings: { timeout } });
    expect([env.K, problems]).toEqual(['shell', [expect.stringContaining(words)]]);
  };
  await expectNotice('exit 3', 'direnv failed');
  const hanging = expectNotice('echo $$ >pid; sleep 600', 'direnv did not answer in time');
  const pid = await user.box.pid('pid');
  // The deadline is brought forward to the moment when the .envrc hangs.
  for (const [expire, delay] of timers.mock.calls) if (delay === timeout) expire();
  await hanging;
  await until(() => !alive(pid));
});
