// Captures `berth top` under tmux. The sessions are real, and stand-ins play the agents and their commands.
//
//   npm run build && node scripts/isolated.mjs node scripts/picture/top.mjs > docs/top.svg
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { toSvg } from './svg.mjs';

if (!process.env.BERTH_TEST_ISOLATED) throw new Error('Run this through scripts/isolated.mjs.');
const [COLUMNS, ROWS] = [96, 21];
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { HOME } = process.env;
const bin = join(HOME, 'bin');
const env = { ...process.env, NO_COLOR: undefined, PATH: `${bin}:${process.env.PATH}` };
const tmux = (...args) => execFileSync('tmux', ['-u', '-S', join(HOME, 'tmux'), ...args], { env, encoding: 'utf8' });

mkdirSync(bin);
writeFileSync(join(bin, 'berth'), `#!/bin/sh\nexec node '${here('../../dist/berth.cjs')}' "$@"\n`, { mode: 0o755 });
for (const name of ['claude', 'codex', 'gemini', 'npm', 'cargo', 'uvicorn', 'python', 'indexer']) {
  writeFileSync(join(bin, name), readFileSync(here('actor.cjs')), { mode: 0o755 });
}

const sessions = [];
async function start(project, line) {
  const cwd = join(HOME, 'src', project);
  mkdirSync(cwd, { recursive: true });
  sessions.push(spawn('berth', ['run', '--no-env', ...line.split(' ')], { cwd, env, stdio: 'ignore' }));
  await sleep(10_000);
}

try {
  await start('shop', 'claude');
  await start('blog', 'claude --resume');
  await start('ranker', '--call-memory 256M gemini');
  // Until a session counts as idle.
  await sleep(50_000);
  writeFileSync(join(HOME, 'action'), '');
  tmux('new-session', '-d', '-x', `${COLUMNS}`, '-y', `${ROWS}`, 'berth top', ';', 'set', 'status', 'off');
  await sleep(4000);
  tmux('send-keys', 'Down');
  await sleep(500);
  console.log(toSvg(tmux('capture-pane', '-p', '-e', '-N').trimEnd(), COLUMNS - 1, 'berth top'));
  tmux('kill-server');
} finally {
  for (const session of sessions) session.kill();
}
