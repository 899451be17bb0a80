import { appendFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { alive, need, until, which } from '../support/box.js';
import { SHELLS } from './shells.js';
import { PLANTED, User } from './user.js';

const VALUES = {
  M: 'a\nB=c',
  QUOTES: ` 'one' "two" \\ $(touch X) \`x\` ; ! * %s `,
  WIDE: 'é 漢 😀 \uFFFD',
  TRAILING: 'x\n\n',
};

describe.each(SHELLS)('$name', (shell) => {
  const file = (name) => name + shell.extension;

  test('values arrive exactly, whatever the rc prints, reads, redirects, redefines or starts', async (context) => {
    const user = new User(context, shell);
    user.rc(
      shell.sh('printf "{hi}\\nFAKE=1"'),
      shell.sh(`sleep 600 & echo $! >${user.home('stray')}`),
      shell.prependPath('~/b'),
      ...Object.entries(VALUES).map(([name, value]) => shell.set(name, value)),
      shell.ifInteractive(shell.set('K', '1')),
      shell.mischief,
    );
    const { env, set, problems } = await user.launch({ env: { PATH: '/opt/venv/bin:/usr/bin:/bin' } });

    expect(problems).toEqual([]);
    const { PATH, ...others } = set;
    const { LOGNAME, ...exported } = others;
    expect(exported).toEqual({ ...VALUES, K: '1', PLANTED_TOKEN: PLANTED });
    expect(env.PATH.split(delimiter).slice(0, 2)).toEqual(['/opt/venv/bin', user.home('b')]);
    const stray = await user.box.pid(user.home('stray'));
    await until(() => !alive(stray));
    expect(readdirSync(user.box.home, { recursive: true }).filter((name) => /history/.test(name))).toEqual([]);
    expect(readdirSync(`${user.stateDir}/probes`)).toEqual([]);
  });

  test('skips and names a value that is too large or not UTF-8', async (context) => {
    const user = new User(context, shell);
    // These two hold text, not bytes.
    const bytes = !['nu', 'pwsh'].includes(shell.program);
    user.rc(
      bytes ? shell.setFrom('V', 'printf a\\\\377b') : '',
      shell.set('HUGE', 'x'.repeat(140_000)),
      shell.set('K', '1'),
    );
    const { env, problems } = await user.launch();
    expect([env.K, env.HUGE, env.V]).toEqual(['1', undefined, undefined]);
    const named = [/^skipped HUGE: .*128 KiB/, ...(bytes ? [/^skipped V: .*UTF-8/] : [])];
    expect(problems).toEqual(named.map((pattern) => expect.stringMatching(pattern)));
  });

  test('an rc that hands over to another shell is a failure that keeps its exports', async (context) => {
    const user = new User(context, shell);
    user.rc(shell.set('K', '1'), shell.exec('/bin/sh'));
    const { env, problems } = await user.launch();
    expect(env.K).toBe('1');
    expect(problems).toEqual([expect.stringMatching(/`exec`.*BERTH_PROBE/)]);
  });

  test('an rc that starts tmux leaves no server', async (context) => {
    need(context, which('tmux'), 'tmux');
    const user = new User(context, shell);
    const tmux = `${which('tmux')} -S ${user.home('t')}`;
    user.rc(
      shell.sh(`${tmux} new -d; ${tmux} display -p "#{pid}" >>${user.home('servers')}`),
      shell.exec(`${tmux} new`),
    );
    expect((await user.launch()).problems).toEqual([expect.stringContaining('BERTH_PROBE')]);
    const servers = user.box.read(user.home('servers')).trim().split('\n').map(Number);
    expect(servers[0]).toBeGreaterThan(1);
    await until(() => !servers.some(alive));
  });

  test('ten launches on a hanging rc share one probe and one deadline, then back off', async (context) => {
    const user = new User(context, shell);
    user.rc(shell.sh(`echo $$ >${user.home('sleeper')}; exec sleep 600`));
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    const launch = () => user.launch({ env: { INHERITED: '1' } });
    const waiting = Promise.all(Array.from({ length: 10 }, launch));
    const sleeper = await user.box.pid(user.home('sleeper'));
    // The deadlines are brought forward to the moment when the rc hangs.
    for (const [expire, delay] of timers.mock.calls) if (delay === 10_000) expire();
    const launches = [...(await waiting), await launch()];
    for (const { env, problems } of launches) {
      expect(env.INHERITED).toBe('1');
      expect(problems).toEqual([expect.stringMatching(/did not finish starting within 10s.*berth env refresh/)]);
    }
    expect(user.starts).toBe(1);
    await until(() => !alive(sleeper));
  });

  test('is asked once, and again after an edit at any depth', async (context) => {
    const user = new User(context, shell);
    const deep = user.write(file('a b/deep'), shell.set('K', '1'));
    const middle = user.write(file('lib/middle'), shell.source(deep));
    mkdirSync(user.home('conf.d'));
    const rc = user.rc(
      shell.source(middle),
      shell.sourceIfPresent?.(user.home(file('later'))) ?? '',
      shell.sourceAll?.(user.home('conf.d')) ?? '',
    );
    expect(await Promise.all([user.value('K'), user.value('K'), user.value('K')])).toEqual(['1', '1', '1']);
    expect(await user.value('K')).toBe('1');
    expect(user.starts).toBe(1);

    user.write(file('a b/deep'), shell.set('K', '2'));
    expect(await user.value('K')).toBe('2');
    appendFileSync(rc, `${shell.set('J', '1')}\n`);
    expect(await user.value('J')).toBe('1');
    if (shell.sourceIfPresent) {
      user.write(file('later'), shell.set('K', '3'));
      expect(await user.value('K')).toBe('3');
    }
    if (shell.sourceAll) {
      const added = user.write(file('conf.d/new'), shell.set('N', '1'));
      expect(await user.value('N')).toBe('1');
      rmSync(added);
      expect(await user.value('N')).toBeUndefined();
    }
  });

  test('sees an edit to a file whose path is computed', async (context) => {
    const user = new User(context, shell);
    user.rc(shell.sourceComputed(user.write(file('computed'), '# nothing yet')));
    expect(await user.value('K')).toBeUndefined();
    user.write(file('computed'), shell.set('K', '1'));
    expect(await user.value('K')).toBe('1');
    expect(await user.value('K')).toBe('1');
    // Tcsh has no trace, so it is asked every time.
    expect(user.starts).toBe(shell.name === 'tcsh' ? 3 : 2);
  });

  test("one workspace never gets another's value", async (context) => {
    const user = new User(context, shell);
    user.rc(shell.setFrom('K', 'cat .k 2>/dev/null || echo none'));
    const [a, b] = ['a', 'b'].map((name) => user.box.write(`${name}/.k`, name).slice(0, -3));
    expect(await user.value('K', { cwd: a })).toBe('none');
    const settings = { probe_in: 'workspace' };
    expect(await Promise.all([a, b].map((cwd) => user.value('K', { cwd, settings })))).toEqual(['a', 'b']);
  });

  test('the session gets neither the marker, nor a billing key, nor an earlier launch’s variables', async (context) => {
    const user = new User(context, shell);
    user.rc(shell.setFrom('SAW', 'printenv BERTH_PROBE OLD || true'), shell.set('ANTHROPIC_API_KEY', 'dummy'));
    const agent = { agent: 'claude', withheld: ['ANTHROPIC_API_KEY'] };
    const first = await user.launch({ ...agent, env: { K: 'old', OLD: 'x' } });
    expect(first.problems).toEqual([expect.stringMatching(/^withheld ANTHROPIC_API_KEY.*metered billing/)]);
    const { env } = await user.launch({ ...agent, env: { K: 'new' } });
    expect(env).toMatchObject({ K: 'new', SAW: '1' });
    expect(Object.keys(env).filter((name) => /^(BERTH_PROBE|OLD$|ANTHROPIC)/.test(name))).toEqual([]);
  });
});
