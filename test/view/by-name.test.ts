import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resolveName } from '../../src/base/text/names.js';
import { alive, Box, until } from '../support/box.js';
import { sleeper } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { listed, served, writeServer } from './scene.js';

/** Starts a session in a folder below the box's. The script runs in the box's own, where the pid files are. */
async function startIn(box: Box, folder: string, name: string, script = '') {
  mkdirSync(box.path(folder), { recursive: true });
  const body = `cd "$0"; ${script}\necho $BERTH_SESSION >${name}.id; echo $$ >${name}; exec sleep 300`;
  box.start(['berth', 'run', '--no-env', 'sh', '-c', body, box.cwd], { cwd: box.path(folder) });
  return { pid: await box.pid(name), id: box.read(`${name}.id`).trim() };
}

test('a folder name or a path stands for its session, unless it is ambiguous', async () => {
  const box = new Box();
  box.write('blog/.git/HEAD', 'ref: refs/heads/main\n');
  box.write('blog/src/file', '');
  const [one, two, blog] = await Promise.all([
    startIn(box, 'a/shop', 'one'),
    startIn(box, 'b/shop', 'two'),
    startIn(box, 'blog', 'blogger', `$BERTH_SHELL -c "exit 7"; berth run --no-env ${sleeper('nested')} &`),
  ]);
  const inBlog = (...words: string[]) => box.run(['berth', ...words], { cwd: box.path('blog/src') });

  const refusal = await box.berth(['stop', 'shop']);
  expect(refusal.status).toBe(1);
  for (const { id } of [one, two]) expect(refusal.stderr).toContain(id);
  expect((await inBlog('stop', './typo')).stderr).toContain('no session runs in');
  for (const words of [[], ['--all', 'blog']]) expect((await box.berth(['stop', ...words])).status).toBe(2);

  // A server that is named after its project answers to that name first.
  const kept = JSON.parse((await inBlog('keep', '--json', '--name', 'blog', '--', 'sleep', '300')).stdout);
  await box.berth(['stop', 'blog']);
  expect([kept.pid, blog.pid, one.pid, two.pid].map(alive)).toEqual([false, true, true, true]);

  const nested = await box.pid('nested');
  await Promise.all([inBlog('stop', '.'), box.berth(['stop', 'a/shop'])]);
  expect([blog.pid, nested, one.pid, two.pid].map(alive)).toEqual([false, false, false, true]);
  expect(await box.json(['stop', 'shop'])).toMatchObject({ id: two.id });

  const { stdout } = await inBlog('log', '--session', '.');
  expect(stdout).toMatch(new RegExp(`${blog.id} +blog +.*exited with 7`));
  expect(stdout).not.toContain('shop');
  expect((await box.berth(['log', '--session', 'blog'])).stdout).toBe(stdout);
  expect((await box.berth(['log', '--session', 'shop'])).stderr).toContain('could mean');
});

const THINGS = [
  { kind: 'session', id: 'k3f9x2a', pid: 100, workspace: '/w/shop' },
  { kind: 'session', id: 'k3fzzzz', pid: 101, workspace: '/w/shop', parent: 'k3f9x2a' },
  { kind: 'session', id: '1234abc', pid: 102, workspace: '/' },
  { kind: 'call', id: 'k3f9x2a.51', workspace: '/w/shop' },
  { kind: 'kept', name: 'db', pid: 200, workspace: '/w/shop' },
  { kind: 'kept', name: 'db', pid: 201, workspace: '/w/blog' },
  { kind: 'kept', name: 'web', pid: 202, workspace: '/w/blog' },
  { kind: 'container', name: 'web', id: 'abcdef0123456789', workspace: '/w/shop' },
] as const;

test.each([
  ['k3f9x2a', 0],
  ['101', 1],
  ['k3f9', 0],
  ['shop', 0],
  ['../shop', 0],
  ['/', 2],
  ['shop.51', 3],
  ['k3f9.51', 3],
  ['db', 4],
  ['web', 6],
  ['abcdef012345', 7],
  ...['', 'k3', '1234', 'abcdef', 'shop.5', './typo'].map((word) => [word, -1]),
])('in /w/shop, the word "%s" means thing %i', (word, index) => {
  expect(resolveName(word, THINGS, { directory: '/w/shop' })).toBe(THINGS[index]);
});

test('a word that fits two things means neither, and one that must be near means nothing far', () => {
  expect(() => resolveName('k3f', THINGS, { directory: '/w' })).toThrow(/k3f9x2a .* or k3fzzzz/);
  expect(() => resolveName('db', THINGS, { directory: '/w' })).toThrow(/pid 200 .* or pid 201/);
  expect(resolveName('web', THINGS, { directory: '/w', anywhere: false })).toBeUndefined();
});

test('--servers leaves the agent and its other work, and --all leaves what is kept', async () => {
  const box = new Box();
  writeServer(box);
  box.write('both.sh', `node serve.js web & ${sleeper('job')} &`);
  const [shop, blog] = await Promise.all([
    startIn(box, 'shop', 'shopper', 'node serve.js mcp & $BERTH_SHELL both.sh &'),
    startIn(box, 'blog', 'blogger', `$BERTH_SHELL -c 'node serve.js other' &`),
  ]);
  const [web, mcp, other] = await Promise.all(['web', 'mcp', 'other'].map((name) => served(box, name)));
  const job = await box.pid('job');

  expect(await box.json(['stop', '--servers', 'shop'])).toMatchObject([{ id: `:${web.port}` }]);
  expect([web.pid, job, mcp.pid, shop.pid, other.pid].map(alive)).toEqual([false, true, true, true, true]);

  const { calls } = (await box.json(['ps'])).sessions.find(({ id }) => id === blog.id);
  expect((await box.berth(['keep', calls[0].id.replace(blog.id, 'blog'), '--name', 'site'])).status).toBe(0);
  // The caller's own session is the last to go, or the others would be left.
  await box.berth(['run', '--no-env', 'sh', '-c', 'berth stop --all; sleep 300']);
  expect([shop.pid, blog.pid, job, other.pid].map(alive)).toEqual([false, false, false, true]);
  expect((await box.berth(['stop', '--all'])).stderr).toContain('what is kept stays: site');
  await box.berth(['stop', 'site']);
});

test('ps gives the branch and the tmux pane, and sees Ctrl-Z', async (context) => {
  const box = new Box();
  box.write('.git', 'gitdir: ../main/.git/worktrees/work\n');
  box.write('../main/.git/worktrees/work/HEAD', 'ref: refs/heads/feat/cart\n');
  const shell = new Terminal(context, box, ['bash', '--norc']);
  shell.tmux('rename-session', 'dev');
  await shell.enter(`berth run --no-env sh -c 'echo $$ >agent; exec sleep 300'`);
  const pid = await box.pid('agent');
  const isAgent = (activity: string) => (listing) =>
    listing.sessions.some((one) => one.pid === pid && (one.activity === 'suspended') === (activity === 'suspended'));
  await listed(box, isAgent('running'));
  shell.press('C-z');
  // On a busy machine tmux can miss the second that it has to answer in.
  const { sessions } = await listed(
    box,
    (listing) => isAgent('suspended')(listing) && listing.sessions[0].pane !== '%0',
  );
  expect(sessions).toMatchObject([{ state: 'running', branch: 'feat/cart', pane: 'dev:0.0' }]);
  await until(async () => {
    await shell.enter('berth ps');
    return shell.see(/work: .* suspended +feat\/cart +dev:0.0 /, 20_000);
  }, 60_000);

  // A tmux that does not answer costs only the pane's name.
  const server = Number(shell.tmux('display', '-p', '#{pid}'));
  process.kill(server, 'SIGSTOP');
  const meanwhile = await box.json(['ps']).finally(() => process.kill(server, 'SIGCONT'));
  expect(meanwhile.sessions[0].pane).toBe('%0');
  await shell.enter('fg');
  await listed(box, isAgent('running'));
  shell.press('C-c');
  await until(() => !alive(pid));
});

test("the log leaves out doctor's trial calls", async () => {
  const box = new Box();
  const { findings } = await box.json(['doctor']);
  expect(findings).toContainEqual(expect.objectContaining({ check: 'wrapper', level: 'ok' }));
  await listed(box, ({ sessions }) => sessions.length === 0);
  expect((await box.json(['log'])).filter(({ event }) => event === 'call')).toEqual([]);
});

test.for(['agent', 'service'])(
  "`berth down` leaves the %s elsewhere that has been given the pid of this workspace's dead service",
  async (kind) => {
    const box = new Box();
    const keep = async (name: string, cwd?: string) =>
      JSON.parse((await box.berth(['keep', '--json', '--name', name, '--', 'sleep', '300'], { cwd })).stdout).pid;
    const agent = await startIn(box, '../blog', 'blogger');
    const [dead, service] = [await keep('db'), await keep('cache', box.path('../blog'))];
    const pid = kind === 'agent' ? agent.pid : service;
    process.kill(dead, 'SIGKILL');
    const file = `${(await box.json(['daemon', 'status'])).state}/kept/ended.json`;
    const record = await until(() => box.read(file));
    const keptPids = async () => (await box.json(['ps'])).kept.map((one) => `${one.name} ${one.pid}`);
    // Only a supervisor that starts after the edit reads it.
    await until(async () => {
      await box.berth(['daemon', 'stop']);
      box.write(file, record.replace(`"pid":${dead}`, `"pid":${pid}`));
      return (await keptPids()).includes(`db ${pid}`);
    });
    expect([(await box.berth(['down'])).status, alive(pid)]).toEqual([0, true]);
    expect(await keptPids()).toEqual([`cache ${service}`]);
    await box.berth(['down', '../blog']);
  },
);
