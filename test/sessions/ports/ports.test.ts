import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chooseBlock } from '../../../src/sessions/ports/blocks.js';
import { MOST_WORKSPACES, PortStore } from '../../../src/sessions/ports/store.js';
import { Box, LAB, need, until } from '../../support/box.js';

const VITE = join(LAB, 'npm-tools/node_modules/.bin/vite');
const NONE = new Map<string, number>();

test('three work trees run vite at once, and get the same ports from the next supervisor', async (context) => {
  need(context, existsSync(VITE), 'vite (run .ci/install)');
  const box = new Box();
  const git = 'git -c user.name=t -c user.email=t@example.com';
  const script = `git init -q a; cd a; ${git} commit -q --allow-empty -m a; git worktree add -q ../b; git worktree add -q ../c`;
  expect(await box.run(['sh', '-ec', script])).toMatchObject({ status: 0 });
  const trees = ['a', 'b', 'c'];
  const serve = `echo $BERTH_PORT >port; exec ${VITE} --host 127.0.0.1 --strictPort --port $BERTH_PORT`;
  for (const tree of trees) {
    box.write(`${tree}/index.html`, `page of ${tree}`);
    box.start(['berth', 'run', '--no-env', 'sh', '-c', serve], { cwd: box.path(tree) });
  }
  const ports = await Promise.all(trees.map((tree) => until(() => Number(box.read(`${tree}/port`)), 60_000)));
  for (const [at, port] of ports.entries()) {
    const page = await until(async () => (await fetch(`http://127.0.0.1:${port}/`)).text(), 60_000);
    expect(page).toContain(`page of ${trees[at]}`);
  }
  const { sessions } = await box.json(['ps']);
  expect(trees.map((tree) => sessions.find(({ workspace }) => workspace === box.path(tree)).port)).toEqual(ports);

  await Promise.all(sessions.map(({ id }) => box.berth(['stop', id])));
  await box.berth(['daemon', 'stop']);
  // Without the store, the ports would be chosen anew, and a listener on the first would push its work tree on.
  await listenOn(ports[0]);
  const again = trees.map(async (tree) => {
    mkdirSync(box.path(`${tree}/src`));
    const { stdout } = await box.berth(['run', '--no-env', 'printenv', 'BERTH_PORT'], { cwd: box.path(`${tree}/src`) });
    return Number(stdout);
  });
  expect(await Promise.all(again)).toEqual(ports);
}, 180_000);

function listenOn(port: number): Promise<void> {
  const server = createServer();
  onTestFinished(() => void server.close());
  return new Promise((resolve, reject) => server.on('error', reject).listen(port, '127.0.0.1', resolve));
}

test("other names get the port unless they are the user's, and a nested session has its own work tree's", async () => {
  const box = new Box();
  box.config('[ports]\nnames = ["PORT", "MINE", "FROM_RC", "LEFT_OUT"]');
  box.write('../home/.bash_profile', 'export FROM_RC=8080');
  box.write('other/.git', '');
  const show = box.write(
    'show',
    '"$BERTH_SHELL" -c \'echo $BERTH_PORT $PORT $MINE $FROM_RC ${LEFT_OUT-unset}\'',
    0o755,
  );
  const script = `sh ${show}; cd other; berth run sh ${show}`;
  const { stdout, stderr } = await box.berth(['run', '--without', 'LEFT_OUT', 'sh', '-c', script], {
    env: { MINE: '3000' },
  });
  const [outer, inner] = stdout.split('\n').map((line) => line.split(' ')[0]);
  expect(stdout).toBe(`${outer} ${outer} 3000 8080 unset\n${inner} ${inner} 3000 8080 ${inner}\n`);
  expect(inner).not.toBe(outer);
  for (const name of ['MINE', 'FROM_RC']) {
    expect(stderr).toContain(
      `${name} is set already, so it keeps its value. Unset it to get this work tree's port, ${outer}.`,
    );
  }
  const chosen = await box.berth(['run', '--no-env', 'sh', show], { env: { BERTH_PORT: '4000' } });
  expect(chosen).toMatchObject({ stdout: '4000 4000 4000 4000 4000\n', stderr: '' });
});

test('a block with a listener on any of its ports is passed over', async () => {
  const box = new Box();
  const preferred = chooseBlock(box.cwd, []);
  await listenOn(preferred + 9);
  expect(new PortStore(box.root).portOf(box.cwd, NONE)).not.toBe(preferred);
});

test('the store is bounded, and forgets deleted folders before old ones, and never a running one', () => {
  const box = new Box();
  const paths = [box.cwd, '/gone/running', ...Array.from({ length: MOST_WORKSPACES - 2 }, (_, n) => `/gone/${n}`)];
  const workspaces = paths.map((path, n) => ({ path, port: 20_000 + 10 * n }));
  const file = box.write('../ports.json', JSON.stringify({ version: 1, workspaces }));
  const port = new PortStore(box.root).portOf(box.home, new Map([['/gone/running', 20_010]]));
  expect(workspaces.map((one) => one.port)).not.toContain(port);
  const remaining = workspaces.filter(({ path }) => path !== '/gone/0');
  expect(JSON.parse(box.read(file)).workspaces).toEqual([...remaining, { path: box.home, port }]);
});

test('a version 1 store opens whole, and a newer one is left alone', () => {
  const box = new Box();
  const file = box.write('../ports.json', readFileSync(new URL('../../formats/v1/ports.json', import.meta.url)));
  const store = new PortStore(box.root);
  expect(['/home/ada/shop', '/home/ada/shop-fix'].map((path) => store.portOf(path, NONE))).toEqual([23_410, 20_870]);

  box.write(file, '{"version":2}');
  expect(new PortStore(box.root).portOf(box.cwd, new Map([[box.cwd, 21_230]]))).toBe(21_230);
  expect(box.read(file)).toBe('{"version":2}');
});
