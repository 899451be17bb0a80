import { spawnSync } from 'node:child_process';
import { mkdtempSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Environments } from '../../src/env/environments.js';
import { mergePath } from '../../src/env/merge/path.js';
import { matchesAny } from '../../src/env/names.js';
import { realProbes } from '../support/engine.js';
import { DEFAULTS } from './user.js';

const KEY = 'ANTHROPIC_API_KEY';

/** Launches against a shell that exports whatever `shell` holds at the time. */
function launcher(shell, stateDir = mkdtempSync(join(tmpdir(), 'e'))) {
  const answer = { unusable: new Map(), stamps: new Map(), origins: new Map(), uncacheable: 'test' };
  const source = async () => ({ ...answer, values: new Map(Object.entries(shell)) });
  const environments = new Environments({ stateDir, source, probes: realProbes(stateDir) });
  return async (launch = {}, { settings, ...options } = {}) => {
    const plain = { cwd: stateDir, workspace: stateDir, agent: 'generic', withheld: [], noEnv: false, without: [] };
    const request = { ...plain, ...options, env: { HOME: '/h', ...launch }, settings: { ...DEFAULTS, ...settings } };
    const { set, unset, record, notices } = await environments.resolve(request);
    const kept = Object.entries({ ...launch, ...set }).filter(([name]) => !unset.includes(name));
    return { env: Object.fromEntries(kept), record, notices };
  };
}

test.each([
  ['a missing name is filled in', {}, {}, 'shell'],
  ['the launch wins', { K: 'mine' }, {}, 'mine'],
  ['an empty value at launch wins', { K: '' }, {}, ''],
  ["a listed name takes the shell's value", { K: 'frozen' }, { settings: { names: ['K'] } }, 'shell'],
  ['so does a required one', { K: 'frozen' }, { settings: { required: ['K'], import: 'listed' } }, 'shell'],
  ['only listed names', {}, { settings: { import: 'listed', names: ['J'] } }, undefined],
  ['a listed pattern', {}, { settings: { import: 'listed', names: ['K*'] } }, 'shell'],
  ['exclude beats the list', {}, { settings: { names: ['K'], exclude: ['*'] } }, undefined],
  ['exclude leaves the launch alone', { K: 'mine' }, { settings: { exclude: ['K'] } }, 'mine'],
  ['--without removes it altogether', { K: 'mine' }, { without: ['K'] }, undefined],
  ['--no-env', {}, { noEnv: true }, undefined],
  ['a billing key is withheld', {}, { withheld: ['K'] }, undefined],
  ['also from a pattern', {}, { withheld: ['K'], settings: { names: ['*'] } }, undefined],
  ['unless it is listed', {}, { withheld: ['K'], settings: { names: ['K'] } }, 'shell'],
  ['or given at launch', { K: 'mine' }, { withheld: ['K'] }, 'mine'],
])('%s', async (_, env, options, expected) => {
  expect((await launcher({ K: 'shell' })(env, options)).env.K).toBe(expected);
});

test("shell-internal, terminal and preloading variables need listing by full name, and Berth's are never imported", async () => {
  const internal = 'PWD SHLVL _ PS1 BASH_ENV CDPATH TERM TMUX GPG_TTY LD_PRELOAD DYLD_INSERT_LIBRARIES NODE_OPTIONS';
  const ordinary = ['DYLD_LIBRARY_PATH', 'LD_SDK_KEY', '__proto__'];
  const names = [...internal.split(' '), 'BERTH_HOME', ...ordinary];
  const launch = launcher(Object.fromEntries(names.map((name) => [name, '1'])));
  const imported = async (listed) => Object.keys((await launch({}, { settings: { names: listed } })).env).sort();
  expect(await imported([])).toEqual(ordinary);
  expect(await imported(['*'])).toEqual(ordinary);
  expect(await imported(names)).toEqual([...internal.split(' '), ...ordinary].sort());
});

test("library paths come with PATH, behind the launch's own", async () => {
  const launch = launcher({ LD_LIBRARY_PATH: '/sdk:/both:' });
  expect((await launch({ LD_LIBRARY_PATH: '/both:/ide' })).env.LD_LIBRARY_PATH).toBe('/both:/ide:/sdk');
  const listing = async (names) => (await launch({}, { settings: { import: 'listed', names } })).env.LD_LIBRARY_PATH;
  expect([await listing(['PATH']), await listing(['K'])]).toEqual(['/sdk:/both:', undefined]);
});

test.each([
  ['/usr/bin:/bin', '/nvm:/usr/bin:/bin:/late', '/nvm:/usr/bin:/bin:/late'],
  ['/venv:/usr/bin', '/nvm:/usr/bin', '/venv:/nvm:/usr/bin'],
  ['/node18:/usr/bin', '/node20:/usr/bin', '/node18:/node20:/usr/bin'],
  ['/b:/a:/usr/bin', '/a:/b:/usr/bin', '/b:/a:/usr/bin'],
  ['~/b:/usr/bin', '~/c::~:/x/~/y:/usr/bin', '/h/b:/h/c:/h:/x/~/y:/usr/bin'],
  [undefined, '/nvm:/usr/bin', '/nvm:/usr/bin'],
  [
    '/usr/bin:/bin:/usr/sbin:/sbin',
    '/usr/local/bin:/brew:/usr/bin:/bin:/usr/sbin:/sbin',
    '/usr/local/bin:/brew:/usr/bin:/bin:/usr/sbin:/sbin',
  ],
  ['/usr/local/bin:/usr/bin:/bin', '/nvm:/usr/local/bin:/brew:/usr/bin', '/nvm:/usr/local/bin:/brew:/usr/bin:/bin'],
  ['/bin:/usr/bin', '/usr/local/bin:/brew:/usr/bin', '/usr/local/bin:/brew:/bin:/usr/bin'],
  ['/brew:/usr/bin', '/nvm:/brew:/usr/bin', '/nvm:/brew:/usr/bin'],
  ['/brew:/venv:/usr/bin', '/nvm:/brew:/usr/bin', '/brew:/venv:/nvm:/usr/bin'],
  ['/late:/usr/bin', '/nvm:/usr/bin:/late', '/late:/nvm:/usr/bin'],
])('PATH %s with the shell’s %s is %s', async (launch, shell, expected) => {
  expect((await launcher({ PATH: shell })(launch ? { PATH: launch } : {})).env.PATH).toBe(expected);
});

test('merging PATH loses nothing, keeps the order at launch, and settles at once', () => {
  const path = fc.shuffledSubarray(['/a', '/b', '/c', '/d', '/e', '/usr/bin', '/bin']);
  const property = fc.property(path, path, path, (launch, shell, project) => {
    const merged = mergePath(launch, shell, project);
    expect([...merged].sort()).toEqual([...new Set([...launch, ...shell, ...project])].sort());
    expect(merged.filter((entry) => launch.includes(entry))).toEqual(launch);
    expect(mergePath(merged, shell, project)).toEqual(merged);
  });
  fc.assert(property, { seed: 3 });
});

test("a launch whose PATH is a part of the shell's gets the shell's order", () => {
  const shells = fc.shuffledSubarray(['/a', '/b', '/c', '/usr/local/bin', '/usr/sbin', '/bin']);
  const property = fc.property(shells, fc.infiniteStream(fc.boolean()), (front, picks) => {
    const shell = [...front, '/usr/bin', '/sbin'];
    const launch = shell.filter(() => picks.next().value);
    expect(mergePath(launch, shell, [])).toEqual(shell);
  });
  fc.assert(property, { seed: 3 });
});

test.for([
  ['is gone', 'gone', 'working', 'shell'],
  ['has lost its listener', 'stale', 'working', 'shell'],
  ['works too', 'other', 'working', 'launch'],
  ['is /dev/null', 'null', 'working', 'launch'],
  ['is empty', 'empty', 'working', 'launch'],
  ["is gone, and so is the shell's", 'gone', 'stale', 'launch'],
])("the launch's SSH_AUTH_SOCK %s", async ([, atLaunch, inShell, winner]) => {
  const folder = mkdtempSync(join(tmpdir(), 's'));
  const pathOf = (name: string) => ({ null: '/dev/null', empty: '' })[name] ?? join(folder, name);
  for (const name of ['working', 'other']) {
    const server = createServer().listen(pathOf(name));
    onTestFinished(() => void server.close());
  }
  spawnSync(process.execPath, ['-e', "net.createServer().listen('stale', () => process.kill(process.pid, 9))"], {
    cwd: folder,
  });
  expect(statSync(pathOf('stale')).isSocket()).toBe(true);
  const sides = {
    launch: { SSH_AUTH_SOCK: pathOf(atLaunch), SSH_AGENT_PID: '1' },
    shell: { SSH_AUTH_SOCK: pathOf(inShell), SSH_AGENT_PID: '2' },
  };
  expect((await launcher(sides.shell)(sides.launch)).env).toEqual(sides[winner]);
});

test('a pattern matches as the same regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text('A', 'B', '*'), text('A', 'B'), (pattern, name) => {
    expect(matchesAny([pattern], name)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test('the largest values are skipped and named until a program can start', async () => {
  const shell = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`V${i}`, 'x'.repeat(100_000 + i)]));
  const { env, notices } = await launcher({ ...shell, SMALL: '1' })();
  expect(Object.keys(env)).toEqual(['SMALL', 'V0', 'V1', 'V2', 'V3', 'V4']);
  expect(notices).toEqual([expect.stringMatching(/^skipped V10, .* and 5 more: .*512 KiB/)]);
  expect(spawnSync('/usr/bin/true', { env }).status).toBe(0);
});

test('a required name that is missing gives one line with the remedy', async () => {
  const launch = launcher({ A: '1' });
  const settings = { required: ['A', 'B', 'C'] };
  expect((await launch({ C: '1' }, { settings })).notices).toEqual([
    expect.stringMatching(/^B is required.*Export it/),
  ]);
});

test('secret-looking names are named once, also across a restart', async () => {
  const stateDir = mkdtempSync(join(tmpdir(), 'e'));
  const shell = { GITHUB_TOKEN: '1', KEYBOARD: '1', EDITOR: 'vi' };
  expect((await launcher(shell, stateDir)()).notices).toEqual([expect.stringContaining(': GITHUB_TOKEN. ')]);
  expect((await launcher(shell, stateDir)()).notices).toEqual([]);
  const { notices } = await launcher({ ...shell, DB_PASSWORD: '1' }, stateDir)();
  expect(notices).toEqual([expect.stringContaining(': DB_PASSWORD. ')]);
});

test("a nested agent's policy takes back what its parent imported, but not what the parent chose", async () => {
  const shell = { [KEY]: 'shell', K: '1' };
  const launch = launcher(shell);
  const { env, record: parent } = await launch();
  const claude = { parent, withheld: [KEY] };
  expect((await launch(env, claude)).env).toEqual({ K: '1' });
  expect((await launch({ ...env, [KEY]: 'chosen' }, claude)).env[KEY]).toBe('chosen');
  expect((await launch(env, { parent, noEnv: true })).env).toEqual({});
  expect((await launcher(shell)(env, claude)).env, 'after a restart').toEqual({ K: '1' });
  shell.K = 'rotated';
  delete shell[KEY];
  expect((await launch(env, { parent })).env).toEqual({ K: 'rotated' });
});

test('however sessions nest, none has a value from the shell that its parent lacked', async () => {
  const names = fc.subarray(['A', 'B', 'C', 'D']);
  const settings = fc.record({ import: fc.constantFrom('all', 'listed'), names, exclude: names });
  const options = fc.record({ settings, withheld: names, without: names });
  const launch = launcher({ A: 'shell', B: 'shell', C: 'shell', D: 'shell' });
  const fromShell = (env) => Object.keys(env).filter((name) => env[name] === 'shell');
  const property = fc.asyncProperty(options, fc.array(options, { maxLength: 3 }), async (first, nested) => {
    let parent = await launch({ A: 'mine' }, first);
    for (const next of nested) {
      const child = await launch(parent.env, { ...next, parent: parent.record });
      expect(fromShell(parent.env)).toEqual(expect.arrayContaining(fromShell(child.env)));
      parent = child;
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});
