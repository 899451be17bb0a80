import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ConfigFile } from '../../../src/base/config/file.js';
import { emptyConfig, parseConfig, settingsFor } from '../../../src/base/config/parse.js';
import { accountHome, realPath } from '../../../src/system/paths.js';
import { Box } from '../../support/box.js';

const GIB = 1024 ** 3;
const parse = (text: string) => parseConfig(text, '/c.toml', ['claude']);

test.each([
  ['[limits]\ncall_memory = "4 gigs"', /^\/c\.toml: limits\.call_memory is not valid\. .*4G, 4GB, 4 GiB or 25%/],
  ['[limits]\ncall_tasks = "many"', /limits\.call_tasks is not valid\. .*whole number/],
  ['[limits]\ncall_mem = "4G"', /limits\.call_mem is not a known key\. .*call_memory, call_tasks/],
  ['call_memory = "4G"', /call_memory is not a known key here\. Put it under \[limits\]/],
  ['[agents.claude]\ngrace = 1', /Put it under \[agents\.claude\.cleanup\]/],
  ['[agents.cluade.limits]', /agents\.cluade is not a known agent\. .*claude/],
  ['[workspaces."relative".limits]', /not an absolute path/],
  [
    '[agents.claude.brokers]\nmemory = "100M"',
    /agents\.claude\.brokers\.memory has no effect here.* Put it under \[brokers\] or \[workspaces\."PATH"\.brokers\]/,
  ],
  ['[agents.claude]\nmemory = "100M"', /agents\.claude\.memory has no effect here.* Put it under \[brokers\]/],
  ['[agents.claude.limits]\ntotal_memory = "1G"', /total_memory has no effect here.* Put it under \[limits\]\.$/],
  ['[workspaces."/w".limits]\ntotal_memory = "1G"', /total_memory has no effect here.* Put it under \[limits\]\.$/],
  ['[workspaces."/w".supervisor]\nidle = "1m"', /supervisor\.idle has no effect here.* Put it under \[supervisor\]/],
  ['[workspaces."/w/*".limits]\ncall_tasks = 7', /\* is not a pattern here/],
  ['[limits]\ncall_tasks\u00a0= 7', /line 2: .*no-break space/],
  ['[limits]\ncall_memory = “4G”', /line 2: .*curly quote/],
  ['limits = 3', /limits must be a table/],
  ['[limits]\nconstructor = 1', /limits\.constructor is not a known key/],
  ['[cleanup]\nspare = "postgres"', /cleanup\.spare is not valid\. .*a list/],
  ['[limits]\ncall_memory = 4G', /^\/c\.toml, line 2: not valid TOML/],
])('%j is explained', (text, problem) => {
  expect(parse(text).problems).toEqual([expect.stringMatching(problem)]);
});

test('a workspace beats an agent, which beats the shared section; lists add up; a bad key costs only itself', () => {
  const config = parse(`
    limits = { call_memory = "1G", call_tasks = "10", tree_tasks = "x" }
    cleanup.spare = ["a"]
    agents.claude = { limits.call_memory = "2G", cleanup.spare = ["b"] }
    workspaces."/w/inner".limits.call_memory = "4G"
    workspaces."/w".limits.call_memory = "3G"`);
  const memory = (agent, workspace) => settingsFor(config, agent, workspace).limits.call_memory / GIB;
  expect([
    memory('generic', '/wide'),
    memory('claude', '/'),
    memory('claude', '/w/x'),
    memory('claude', '/w/inner'),
  ]).toEqual([1, 2, 3, 4]);
  expect(settingsFor(config, 'claude')).toMatchObject({
    limits: { call_tasks: 10, tree_tasks: 32_768 },
    cleanup: { spare: ['a', 'b'] },
  });
});

test('two spellings of one workspace both count, and a misplaced key changes nothing', () => {
  const config = parse(`
    workspaces."~/w".limits = { call_tasks = 7, total_memory = "1M" }
    workspaces.${JSON.stringify(join(accountHome(), 'w'))}.limits.tree_tasks = 8`);
  expect(settingsFor(config, 'claude', join(realPath(accountHome()), 'w')).limits).toMatchObject({
    call_tasks: 7,
    tree_tasks: 8,
    total_memory: settingsFor(parse('')).limits.total_memory,
  });
});

test('a section for a folder inside a work tree is reported, unless work trees lie below it', () => {
  const box = new Box();
  for (const file of ['mono/.git', 'mono/app/main.c', 'mono/vendor/library/.git']) box.write(file, '');
  const problems = (folder) => parse(`workspaces.${JSON.stringify(box.path(folder))}.limits.call_tasks = 7`).problems;
  expect(['mono/app', 'mono', 'mono/vendor', 'absent'].map(problems)).toEqual([
    [expect.stringContaining(`a workspace is a whole git work tree. Name its top, ${box.path('mono')}.`)],
    [],
    [],
    [],
  ]);
});

test('a launch names each key that has no effect where it stands', async () => {
  const box = new Box();
  box.config('[agents.generic.brokers]\nmemory = "100M"\n[agents.generic.limits]\ntotal_memory = "1G"');
  const { status, stderr } = await box.berth(['run', '--no-env', '--', 'true']);
  expect([status, stderr.match(/\S+(?= has no effect here)/g)]).toEqual([
    0,
    ['agents.generic.brokers.memory', 'agents.generic.limits.total_memory'],
  ]);
});

const SAMPLE = '# Caps é\n[limits]\ncall_tasks = 77 # per call\n';
test.each([
  ['a byte-order mark', Buffer.from(`\ufeff${SAMPLE}`)],
  ['CRLF', Buffer.from(SAMPLE.replaceAll('\n', '\r\n'))],
  ['UTF-16', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le').swap16()],
  ['Latin-1', Buffer.from(SAMPLE, 'latin1')],
])('a linked file with %s is read', (_, bytes) => {
  const box = new Box();
  symlinkSync(box.write('real.toml', bytes), box.path('config.toml'));
  const config = new ConfigFile(box.path('config.toml'), []).read();
  expect([config.problems, settingsFor(config).limits.call_tasks]).toEqual([[], 77]);
});

test.each([
  ['UTF-16 with no byte-order mark', Buffer.from(SAMPLE, 'utf16le'), true],
  ['Latin-1', Buffer.from(`${SAMPLE}\n[workspaces."/caf\xe9".limits]`, 'latin1'), false],
])('a file in %s is reported as such', (_, bytes, broken) => {
  const path = new Box().write('config.toml', bytes);
  const problems = [`${path} is not UTF-8 text. Save it again as UTF-8.`];
  expect(new ConfigFile(path, []).read()).toMatchObject({ broken, problems });
});

test('an unchanged file gives the same object, and an edit of the same length is seen at once', () => {
  const box = new Box();
  const file = new ConfigFile(box.path('config.toml'), []);
  expect(file.read()).toBe(file.read());
  for (let tasks = 100; tasks < 200; tasks++) {
    box.write('config.toml', `limits.call_tasks = ${tasks}`);
    expect(settingsFor(file.read()).limits.call_tasks).toBe(tasks);
  }
  expect(file.read()).toBe(file.read());
});

test('a mistake in the file does not lift the limit for all sessions', () => {
  const box = new Box();
  const file = new ConfigFile(box.path('config.toml'), []);
  const totals = ['limits.total_memory = "1G"', 'limits.total_memory = "1 gig"', '[limit]', ''].map((text) => {
    box.write('config.toml', text);
    return settingsFor(file.read()).limits.total_memory;
  });
  expect(totals).toEqual([2 ** 30, 2 ** 30, 2 ** 30, settingsFor(emptyConfig()).limits.total_memory]);
});

test('while the file is broken or too large its last content holds, and a typo never widens the import policy', () => {
  const box = new Box();
  const file = new ConfigFile(box.write('config.toml', SAMPLE), []);
  file.read();
  for (const broken of ['[limits', '#'.repeat(300_000)]) {
    box.write('config.toml', broken);
    expect([file.read().problems.length, settingsFor(file.read()).limits.call_tasks]).toEqual([1, 77]);
  }
  for (const typo of ['[env]\nimport = "listed"\n[limits', '[env]\nimport = "Listed"']) {
    box.write('config.toml', typo);
    expect(settingsFor(new ConfigFile(file.path, []).read()).env.import).toBe('listed');
  }
});

test('a broken config is reported, the agent starts, and a flag beats the file', async () => {
  const box = new Box();
  box.config('[limits]\ncall_memory = "4 gigs"\ncall_tasks = 77\ntree_tasks = 88');
  const { status, stdout, stderr } = await box.berth(['run', '--tree-tasks', '99', 'berth', 'ps', '--json']);
  expect(status).toBe(0);
  expect(stderr).toMatch(new RegExp(`^berth: ${box.berthHome}/config.toml: limits.call_memory [^\n]*\n$`));
  expect(JSON.parse(stdout).sessions[0].limits).toMatchObject({ callTasks: 77, treeTasks: 99 });
});
