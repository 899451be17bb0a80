import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../support/box.js';
import { BASH, SHELLS, ZSH } from './shells.js';
import { User } from './user.js';

const named = (...names) => SHELLS.filter(({ name }) => names.includes(name));

/** Moves only the wall clock, by which answers are dated. */
function passTime(ms) {
  const now = Date.now.bind(Date);
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}

describe.each(named('bash', 'zsh', 'dash', 'fish', 'tcsh', 'nushell'))('$name', (shell) => {
  test('sees each kind of edit at the very next launch', async (context) => {
    const user = new User(context, shell);
    const rc = user.home(shell.rc);
    const text = (value) => user.rcText(shell.set('K', value));
    const link = (target) => {
      rmSync(rc);
      symlinkSync(target, rc);
    };
    const edits = {
      created: () => user.write(shell.rc, text('a')),
      appended: () => appendFileSync(rc, `${shell.set('K', 'b')}\n`),
      rewritten: () => user.write(shell.rc, text('c')),
      'rewritten with the same size and times': () => {
        const { atime, mtime } = statSync(rc);
        user.write(shell.rc, text('d'));
        utimesSync(rc, atime, mtime);
      },
      'renamed over': () => renameSync(user.write('new', text('e')), rc),
      'unlinked and recreated': () => [rmSync(rc), user.write(shell.rc, text('f'))],
      'made a link': () => link(user.write('../dotfiles/one', text('g'))),
      "link's target edited": () => user.write('../dotfiles/one', text('h')),
      'link moved to an older file': () => link(older),
    };
    const older = user.write('../dotfiles/two', text('i'));
    expect(await user.value('K')).toBeUndefined();
    for (const [index, [kind, edit]] of Object.entries(edits).entries()) {
      edit();
      expect(await user.value('K'), kind).toBe('abcdefghi'[index]);
    }
    expect(await user.value('K')).toBe('i');
    expect(user.starts).toBe(9);
    rmSync(rc);
    expect(await user.value('K')).toBeUndefined();
  });
});

describe.each(named('bash', 'zsh', 'dash', 'fish'))('$name', (shell) => {
  test('an edit that overtakes the probe is in the answer', async (context) => {
    const user = new User(context, shell);
    const secrets = user.write('secrets', shell.set('K', 'old'));
    const gate = user.home('gate');
    execFileSync('mkfifo', [gate]);
    const wait = shell.sh(`if [ -p ${gate} ]; then echo 1 >${gate}.reached; read x <${gate}; rm ${gate}; fi`);
    user.rc(shell.sourceComputed(secrets), wait);
    const launch = user.value('K');
    await user.box.pid(`${gate}.reached`);
    user.write('secrets', shell.set('K', 'new'));
    await user.box.run(['sh', '-c', `echo >${gate}`]);
    expect([await launch, await user.value('K'), user.starts]).toEqual(['new', 'new', 2]);
  });

  test('follows what eval sources, with stderr hidden, under a name with a quote and an accent', async (context) => {
    const user = new User(context, shell);
    const name = `it's é/x`;
    user.write(name, shell.set('K', '1'));
    user.write('line', `. "$HOME/${name}"`.replace(/^\./, shell.name === 'fish' ? 'source' : '.'));
    user.rc(`eval ${shell.name === 'fish' ? '(head ~/line)' : '"$(head ~/line)"'} 2>/dev/null`);
    expect([await user.value('K'), await user.value('K'), user.starts]).toEqual(['1', '1', 1]);
    user.write(name, shell.set('K', '2'));
    expect(await user.value('K')).toBe('2');
  });
});

describe.each([BASH, ZSH])('$name', (shell) => {
  test('tracing changes nothing that the rc can see', async (context) => {
    const user = new User(context, shell);
    user.write('lib', 'typeset -x DECLARED=1', 'local_name=2');
    user.rc(
      'source ~/lib',
      'export PLAIN=$local_name',
      'f() { source ~/lib; echo clean; }; export CAPTURED=$(f 2>&1)',
      'false; export STATUS=$?',
      ': word; set -- $_; export LAST=$1',
      'exit() { :; }',
    );
    const { env } = await user.launch();
    expect(env).toMatchObject({ DECLARED: '1', PLAIN: '2', CAPTURED: 'clean', STATUS: '1', LAST: 'word' });
  });

  test('sees a new file that a function looks for, and a file that the rc only reads', async (context) => {
    const user = new User(context, shell);
    user.write('key', 'one');
    user.rc('try() { local file=$1; [[ -r $file ]] && source $file; }', 'try ~/.local.sh', 'export J="$(<~/key)"');
    expect(await user.value('J')).toBe('one');
    user.write('.local.sh', 'export K=1');
    expect(await user.value('K')).toBe('1');
    user.write('key', 'two');
    expect(await user.value('J')).toBe('two');
  });

  test('stays fresh when the rc turns the tracing off', async (context) => {
    const user = new User(context, shell);
    const hidden = user.write('hidden', 'export K=1');
    user.rc('set +x; trap - DEBUG', shell.sourceComputed(hidden));
    expect(await user.value('K')).toBe('1');
    user.write('hidden', 'export K=2');
    expect(await user.value('K')).toBe('2');
    const { report } = await user.environments.inspect(user.request());
    expect(report.uncacheable).toContain('cannot tell which file is sourced');
  });

  test('caches an rc that regenerates a file and sources it', async (context) => {
    const user = new User(context, shell);
    user.rc('echo export K=1 >~/init; . ~/init');
    await user.value('K');
    expect([await user.value('K'), user.starts]).toEqual(['1', 2]);
  });
});

test('reading an rc survives code that would explode if it ran', async (context) => {
  const user = new User(context);
  user.rc('never() {', 'x=ab', ...Array(200).fill('x=$x$x{1,2}; . "$x"; . ~/.bashrc'), '}', 'export K=1');
  expect([await user.value('K'), await user.value('K'), user.starts]).toEqual(['1', '1', 1]);
});

test('bash stays cached when the rc only turns xtrace off', async (context) => {
  const user = new User(context);
  user.rc('set +x', BASH.sourceComputed(user.write('hidden', 'export K=1')));
  expect([await user.value('K'), await user.value('K'), user.starts]).toEqual(['1', '1', 1]);
  user.write('hidden', 'export K=2');
  expect(await user.value('K')).toBe('2');
});

test('zsh stays traced and cached through compinit', async (context) => {
  const user = new User(context, ZSH);
  user.rc(
    'fpath=(${^fpath}/compinit(N:h))',
    'autoload -Uz compinit; compinit -u',
    ZSH.sourceComputed(user.write('late', '')),
  );
  await user.value('K');
  expect((await user.environments.inspect(user.request())).report.status).toBe('cached');
  user.write('late', 'export K=1');
  expect(await user.value('K')).toBe('1');
});

test('follows a ZDOTDIR that .zshenv sets, even when the caller has it too', async (context) => {
  const user = new User(context, ZSH);
  user.write('.zshenv', 'export ZDOTDIR=~/z J=1');
  mkdirSync(user.home('z'));
  const env = { ZDOTDIR: user.home('z') };
  expect([await user.value('K'), await user.value('J', { env })]).toEqual([undefined, '1']);
  user.write('z/.zprofile', 'export K=1');
  expect([await user.value('K'), await user.value('K', { env })]).toEqual(['1', '1']);
});

test.for(named('zsh', 'fish', 'nushell'))("$name follows the caller's config directory", async (shell, context) => {
  const user = new User(context, shell);
  const moved = `elsewhere/${shell.rc.replace('.config/', '')}`;
  const env = { [shell === ZSH ? 'ZDOTDIR' : 'XDG_CONFIG_HOME']: user.home('elsewhere') };
  user.rc(shell.set('K', 'home'));
  for (const value of ['1', '2']) {
    user.write(moved, shell.set('K', value));
    expect([await user.value('K', { env }), await user.value('K')]).toEqual([value, 'home']);
  }
});

test('a value from a vault is renewed by a refresh or a maximum age', async (context) => {
  const user = new User(context);
  user.rc('export K=$(wc -c <"$(echo ~/starts)" | tr -d " ")');
  expect([await user.value('K'), await user.value('K')]).toEqual(['1', '1']);
  user.environments.forget();
  const settings = { max_age: 3_600_000 };
  expect([await user.value('K', { settings }), await user.value('K', { settings })]).toEqual(['2', '2']);
  passTime(settings.max_age);
  expect([await user.value('K'), await user.value('K', { settings })]).toEqual(['2', '3']);
});

test('repeated failures back off, until time passes or a file changes', async (context) => {
  const user = new User(context);
  user.rc('export K=1', 'exit');
  // Each failed probe starts the shell a second time, to rescue its exports.
  const probes = async () => {
    const { env, problems } = await user.launch();
    expect([env.K, problems.length]).toEqual(['1', 1]);
    return user.starts / 2;
  };
  expect([await probes(), await probes(), await probes()]).toEqual([1, 2, 2]);
  passTime(30_000);
  expect([await probes(), await probes()]).toEqual([3, 3]);
  user.rc('export K=2');
  expect(await user.value('K')).toBe('2');
});

test("the watch re-warms the cache after an edit to a link's target", async (context) => {
  const user = new User(context);
  const target = user.write('../dotfiles/rc', user.rcText('export K=1'));
  symlinkSync(target, user.home('.bashrc'));
  const settings = { watch: true };
  await user.value('K', { settings });
  for (const starts of [2, 3]) {
    renameSync(user.box.write(`${dirname(target)}/new`, user.rcText(`export K=${starts}`)), target);
    await until(() => user.starts === starts);
    expect([await user.value('K', { settings }), user.starts]).toEqual([String(starts), starts]);
  }
});
