import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, lutimesSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { collectSessionDirectories, inspectSessionDirectories } from '../../../src/agents/claude/collect.js';
import { checkSession } from '../../../src/agents/claude/env-files.js';
import { writeWatch } from '../../../src/agents/claude/reload.js';
import { faultOf, repairSessionDirectory } from '../../../src/agents/claude/session-dirs.js';
import { identify, processes } from '../../../src/system/processes.js';
import { Box, which } from '../../support/box.js';

const HOOK_FILE = 'sessionstart-hook-0.sh';

function plant() {
  const box = new Box();
  const config = join(box.home, '.claude');
  const at = (id: string) => join(config, 'session-env', id);
  const age = (path: string, days: number) => lutimesSync(path, 0, Date.now() / 1000 - days * 86_400);
  const session = (id: string, days: number, text?: string) => {
    mkdirSync(at(id), { recursive: true });
    if (text) age(box.write(join(at(id), HOOK_FILE), text), days);
    age(at(id), days);
    return at(id);
  };
  const record = (pid: number, sessionId: string, pidDomain?: string) =>
    box.write(join(config, 'sessions', `${pid}.json`), JSON.stringify({ pid, sessionId, pidDomain }));
  return { box, config, at, age, session, record };
}

// Other test files run a program named claude, which would make every collection here a cautious one.
function alone<T>(work: () => T, pids: number[] = []): T {
  const real = processes.pids;
  processes.pids = () => pids;
  try {
    return work();
  } finally {
    processes.pids = real;
  }
}

test('a read-only directory is made writable each time, with its contents', () => {
  const { box, session } = plant();
  const directory = session('live', 0, 'export K=1\n');
  for (const mode of [0o555, 0o000]) {
    chmodSync(directory, mode);
    expect(faultOf(directory)).toBe('read-only');
    expect(repairSessionDirectory(directory)).toEqual([`${directory} was read-only, and is writable again`]);
    expect(faultOf(directory)).toBeUndefined();
  }
  expect(box.read(join(directory, HOOK_FILE))).toBe('export K=1\n');
  expect(repairSessionDirectory(directory)).toEqual([]);
});

test('a file or a dead link in the place of a directory is moved aside, and a link is never followed', () => {
  const { box, config, at } = plant();
  box.write(at('file'), 'precious');
  symlinkSync('/nonexistent', at('dangling'));
  mkdirSync(box.path('outside'), 0o555);
  symlinkSync(box.path('outside'), at('linked'));
  for (const id of ['file', 'dangling']) {
    repairSessionDirectory(at(id));
    expect(readdirSync(at(id))).toEqual([]);
  }
  const aside = readdirSync(join(config, 'session-env')).find((name) => name.startsWith('file.'));
  expect(box.read(at(aside))).toBe('precious');
  expect(() => repairSessionDirectory(at('linked'))).toThrow(/can't write/);
  expect(faultOf(box.path('outside'))).toBe('read-only');
});

test('an unwritable config directory gives one message with the path and the remedy', () => {
  const { config, at } = plant();
  mkdirSync(config, 0o555);
  const { problems } = checkSession(at('id'));
  expect(problems).toEqual([expect.stringContaining(`chmod u+rwx ${config}, or set CLAUDE_CONFIG_DIR`)]);
});

test("only dead sessions' directories are collected", () => {
  const { box, config, at, age, session, record } = plant();
  const ended = spawnSync('true').pid;
  session('dead-empty', 0);
  record(ended, 'dead-empty');
  chmodSync(session('dead-read-only', 1), 0o555);
  const old = session('dead-old', 40, 'export K=1\n');
  const outside = box.write('outside/keep', 'x');
  symlinkSync(box.path('outside'), join(old, 'link'));
  for (const path of [join(old, 'link'), old]) age(path, 40);
  age(box.write(join(config, 'projects/p/dead-old.jsonl'), '{}'), 40);

  session('dead-recent', 10, 'export K=1\n');
  session('resumed-lately', 40, 'export K=1\n');
  box.write(join(config, 'projects/p/resumed-lately.jsonl'), '{}');
  session('live-old', 90, 'export K=1\n');
  record(process.pid, 'live-old');
  session('in-a-container', 90);
  record(ended + 1_000_000, 'in-a-container', 'linux:abc:pid:[1]');
  symlinkSync(box.path('outside'), at('link'));
  age(at('link'), 90);

  const dead = ['dead-empty', 'dead-old', 'dead-read-only'];
  const found = alone(() => inspectSessionDirectories(config));
  expect(found.filter(({ state }) => state === 'dead').map(({ path }) => basename(path))).toEqual(dead);
  expect(alone(() => collectSessionDirectories(config))).toEqual(dead.map(at));
  const left = ['dead-recent', 'in-a-container', 'link', 'live-old', 'resumed-lately'];
  expect(readdirSync(join(config, 'session-env'))).toEqual(left);
  expect([outside, join(config, 'projects/p/dead-old.jsonl')].map(existsSync)).toEqual([true, true]);
});

test("the retention period is Claude Code's own", () => {
  const { box, config, session } = plant();
  const directory = session('id', 10, 'export K=1\n');
  box.write(join(config, 'settings.json'), '{"cleanupPeriodDays": 7}');
  expect(alone(() => collectSessionDirectories(config))).toEqual([directory]);
});

test('while an unknown Claude Code runs, no contents and no new directory are removed', () => {
  const { box, config, session } = plant();
  copyFileSync(which('sleep'), box.path('claude'));
  const { pid } = box.start([box.path('claude'), '60']);
  session('content', 90, 'export K=1\n');
  session('new', 0);
  const stale = session('stale', 1);
  expect(alone(() => collectSessionDirectories(config), [pid])).toEqual([stale]);
});

test('values written under another id reach the calls, and neither directory is collected', () => {
  const { box, config, session } = plant();
  const written = session('A', 90, 'export K=new\n');
  const read = session('B', 90, 'export K=old J=1\n');
  const watch = { realm: processes.realm(), agent: identify(process.pid), writtenUnder: 'A' };
  const call = () => {
    expect(checkSession(read).problems).toEqual([]);
    const order = ['setup-hook-9999.sh', HOOK_FILE, 'sessionstart-hook-9999.sh'].map((name) => join(read, name));
    const script = order.filter(existsSync).map((file) => box.read(file));
    return spawnSync('sh', ['-c', `${script.join('\n')}\necho $K $J`], { encoding: 'utf8' }).stdout;
  };
  writeWatch(read, { ...watch, writtenLast: true });
  expect(alone(() => collectSessionDirectories(config))).toEqual([]);
  expect(call()).toBe('new 1\n');
  expect(existsSync(written)).toBe(true);

  box.write(join(read, HOOK_FILE), 'export K=newest J=2\n');
  writeWatch(read, { ...watch, writtenLast: false });
  expect(call()).toBe('newest 2\n');
});
