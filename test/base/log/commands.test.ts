import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { shownCommand } from '../../../src/base/log/commands/shown.js';
import { storedCommand } from '../../../src/base/log/commands/stored.js';
import { isHarmlessMessage } from '../../../src/base/log/commands/vocabulary.js';
import { LISTED_SHAPES } from './secret-shapes.js';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, existsSync: vi.fn(fs.existsSync) };
});

const root = mkdtempSync(join(tmpdir(), 'words'));
const cwd = join(root, 'work');
const FILES = ['.git/HEAD', 'tests/api/a.py', 'server.js', 'node_modules/.bin/vite', 'node_modules/vite/bin/vite.js'];
for (const file of [...FILES, 'run.sh', '../bin/deploy', '../outside']) {
  mkdirSync(dirname(join(cwd, file)), { recursive: true });
  writeFileSync(join(cwd, file), '');
}
const env = { PATH: join(root, 'bin') };
const script = (text: string) => ({ argv: ['/bin/bash', '-c', text], env, cwd });

test.each([
  ['npm run dev', 'npm run dev'],
  ['npm run test:unit -- --grep hunter2', 'npm run test:unit …'],
  ['npm run hunter2', 'npm run …'],
  ['pytest -x tests/api tests/gone', 'pytest … tests/api …'],
  ['python3 -m pytest ./tests/api', 'python3 -m pytest tests/api'],
  ['mysql -u root -phunter2 shop', 'mysql …'],
  ['docker login -p test', 'docker login …'],
  ['deploy --password tests', 'deploy …'],
  ['export A="x y"; B=$(cat k | tr a b) git push 2>&1 | tail -5 >out &', 'git push | tail …'],
  ['cd tests && cat api/a.py ../server.js ../../outside', 'cd tests && cat api/a.py ../server.js …'],
  ['cat hunter2/../server.js', 'cat server.js'],
  ["cat <<'END' | psql\nls\nEND\nmake build # ls", 'cat | psql; make build'],
  ['if true; then ./run.sh now; fi', 'if true; then run.sh …; fi'],
  ['timeout 5 env A=b npx vite build', 'timeout … env npx vite build'],
  [`sh -c 'echo "a; ls" && hunter2 server.js'`, 'echo … && …'],
  ['node -e "connect(1)"', 'node -e …'],
  ['sleep 600', 'sleep 600'],
  ['A=hunter2', '…'],
])('the script %j is stored as %j', (text, stored) => expect(storedCommand(script(text))).toBe(stored));

test.each([
  [['node', join(cwd, 'node_modules/.bin/vite'), '--port', '1'], 'vite …'],
  [['/usr/bin/node', '--inspect', 'node_modules/vite/bin/vite.js', 'build'], 'vite build'],
  [['node', 'node_modules/hunter2/../.bin/vite'], 'vite'],
  [['node', join(cwd, 'server.js'), 'hunter2'], 'node server.js …'],
  [['npm run dev', '', ''], 'npm run dev'],
  [['postgres: alice shop/hunter2 idle'], 'postgres …'],
  [['ssh', '-c', 'aes128-ctr', 'host'], 'ssh …'],
  [[], ''],
])('the process %j is stored as %j', (argv, stored) => {
  expect(storedCommand({ argv, env, cwd, isRunning: true })).toBe(stored);
});

test('a command of any length asks the disk a bounded number of questions', () => {
  vi.mocked(existsSync).mockClear();
  const text = Array.from({ length: 2000 }, (_, n) => `cat a${n} b${n}; tool${n}`).join(';');
  storedCommand({ ...script(text), env: { PATH: Array(500).fill(root).join(':') } });
  expect(existsSync).toHaveBeenCalledTimes(64);
});

test.each(LISTED_SHAPES)('%j is shown with its secret masked', (shape) => {
  const shown = shownCommand(script(shape.replace('SECRET', 'hunter2')));
  expect(shown).toContain('***');
  expect(shown).not.toContain('hunter2');
});

test.each(['curl http://localhost:3000/health', 'mkdir -p src && ssh -p 22 host', 'echo hello | wc -c'])(
  '%j is shown whole',
  (text) => expect(shownCommand(script(text))).toBe(text),
);

test('what npm exports is not masked', () => {
  const argv = ['node', join(cwd, 'node_modules/.bin/vite')];
  const exported = { INIT_CWD: cwd, npm_config_local_prefix: cwd, PROJECT: cwd };
  expect(shownCommand({ argv, env: exported, cwd })).toBe(argv.join(' '));
});

test('only a shutdown message of plain words may be stored', () => {
  const harmless = ['quit', '{"jsonrpc":"2.0","id":1,"method":"broker/shutdown","params":{}}'];
  expect([...harmless, 'quit hunter2', 'quit 4711'].filter(isHarmlessMessage)).toEqual(harmless);
});
