// Captures `berth top` under tmux. The sessions, work trees and vite servers are real, and stand-ins play the agents.
// It shows the package under BERTH_TEST_PREFIX if that is set, and prints the screens of top and ps to standard error.
//
//   npm run build && node scripts/isolated.mjs node scripts/picture/top.mjs > docs/top.svg
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { toSvg } from './svg.mjs';

if (!process.env.BERTH_TEST_ISOLATED) throw new Error('Run this through scripts/isolated.mjs.');
const [COLUMNS, ROWS] = [100, 30];
/** Each work tree's folder, branch and agent, and the part that the agent plays. */
const CAST = [
  ['shop', 'main', 'claude', 'idle'],
  ['shop-cart', 'feat/cart', 'claude', 'waiting'],
  ['shop-search', 'feat/search', 'codex', 'busy'],
  ['shop-login', 'fix/login-loop', 'claude', 'busy'],
  ['shop-i18n', 'feat/i18n', 'gemini', 'suspended'],
  ['shop-a11y', 'fix/focus-order', 'claude', 'waiting'],
  ['shop-deps', 'chore/deps', 'opencode', 'idle'],
  ['shop-docs', 'docs/api', 'pi', 'idle'],
];

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { HOME, BERTH_LAB, BERTH_TEST_PREFIX } = process.env;
const bin = join(HOME, 'bin');
const PATH = [bin, join(BERTH_LAB, 'npm-tools/node_modules/.bin'), process.env.PATH].join(':');
const env = { ...process.env, NO_COLOR: undefined, PATH };
const run = (program, ...args) => execFileSync(program, args, { env, encoding: 'utf8' });
const tmux = (...args) => run('tmux', '-u', '-S', join(HOME, 'tmux'), ...args);
const folderOf = (name) => join(HOME, 'src', name);
const sessions = () => JSON.parse(run('berth', 'ps', '--json')).sessions;

async function until(condition) {
  for (const deadline = Date.now() + 120_000; !condition(); await sleep(1000))
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}\n${tmux('capture-pane', '-p')}`);
}

function installPrograms() {
  const berth = BERTH_TEST_PREFIX ? join(BERTH_TEST_PREFIX, 'bin/berth') : here('../../dist/berth.cjs');
  mkdirSync(bin);
  writeFileSync(join(bin, 'berth'), `#!/bin/sh\nexec node '${berth}' "$@"\n`, { mode: 0o755 });
  for (const [, , agent] of CAST) writeFileSync(join(bin, agent), readFileSync(here('actor.cjs')), { mode: 0o755 });
}

function makeWorkTrees() {
  const [[first, main], ...others] = CAST;
  const git = (...args) => run('git', '-C', folderOf(first), '-c', 'user.name=x', '-c', 'user.email=x', ...args);
  const scripts = { dev: 'vite --port $BERTH_PORT', test: 'sleep 600' };
  mkdirSync(folderOf(first), { recursive: true });
  writeFileSync(join(folderOf(first), 'package.json'), JSON.stringify({ scripts }));
  git('init', '-qb', main);
  git('add', '.');
  git('commit', '-qm', 'Start');
  for (const [name, branch] of others) git('worktree', 'add', '-qb', branch, folderOf(name));
}

async function startAgent([name, , agent, part], index) {
  tmux('new-window', '-c', folderOf(name), '-e', `PART=${part}`, 'bash --norc');
  tmux('send-keys', `berth run --no-env ${agent}`, 'Enter');
  await until(() => sessions()[index]?.ports.length);
  // A real agent's commands have sessions of their own, so Ctrl-Z reaches only the agent.
  if (part === 'suspended') process.kill(sessions()[index].pid, 'SIGSTOP');
}

async function show(command, lastLine) {
  tmux('new-window', '-c', HOME, `${command}; read line`);
  await until(() => lastLine.test(tmux('capture-pane', '-p')));
  console.error(tmux('capture-pane', '-p'));
}

installPrograms();
makeWorkTrees();
tmux('new-session', '-d', '-s', 'dev', '-x', `${COLUMNS}`, '-y', `${ROWS}`, 'sh', ';', 'set', '-g', 'status', 'off');
try {
  for (const [index, member] of CAST.entries()) await startAgent(member, index);
  await until(() => sessions().at(-1).activity === 'idle');
  // This gives the picture an alert.
  writeFileSync(join(folderOf('shop'), 'queue.js'), 'setTimeout(() => process.exit(1), 3000);');
  run('sh', '-c', `cd '${folderOf('shop')}' && berth keep --name queue -- node queue.js >/dev/null 2>&1`);
  await until(() => run('berth', 'ps', '--brief').includes('ended'));
  await show('berth ps', /8 sessions/);
  await show('berth top', /\d%/);
  tmux('send-keys', 'Down', 'Down');
  await until(() => /^> .*shop-cart/m.test(tmux('capture-pane', '-p')));
  console.log(toSvg(tmux('capture-pane', '-p', '-e', '-N').trimEnd(), COLUMNS - 1, 'berth top'));
} finally {
  run('berth', 'stop', '--all');
  tmux('kill-server');
}
