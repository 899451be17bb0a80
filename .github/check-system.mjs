// Checks Berth on the machine that it runs on: the self-test passes, a cap stops a runaway, and a leftover is cleaned up.
// It uses only Node, so that macOS and Windows can run it. Run it through scripts/isolated.mjs.
//
//   node .github/check-system.mjs [PATH_OF_BERTH.CJS]
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const program = resolve(process.argv[2] ?? 'dist/berth.cjs');
const cwd = mkdtempSync(join(tmpdir(), 'check'));
const env = { ...process.env, BERTH_HOME: join(cwd, 'berth') };
const node = process.execPath;

function berth(...args) {
  return spawnSync(node, [program, ...args], { cwd, env, encoding: 'utf8', timeout: 120_000 });
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

async function until(what, check) {
  for (const deadline = Date.now() + 60_000; !check(); await sleep(100)) {
    assert.ok(Date.now() < deadline, `${what}\n${berth('log').stdout}`);
  }
}

/** Starts a session whose agent runs this function. Windows has no shell to wrap, so there the commands run as they are. */
function runAgent(flags, agent) {
  const wrap =
    "(words) => process.platform === 'win32' ? words : [process.env.BERTH_SHELL, '-c', '\"$0\" \"$@\"; exit $?', ...words]";
  writeFileSync(join(cwd, 'agent.cjs'), `(${agent})(require('node:child_process'), ${wrap})`);
  return berth('run', '--no-env', ...flags, '--', node, 'agent.cjs');
}

function checkSelfTest() {
  const { status, stdout, stderr } = berth('doctor', '--self-test');
  assert.equal(status, 0, stdout + stderr);
}

async function checkCap() {
  // It grows to 800 MiB. A job object may refuse it the memory, so it outlives that error, and only Berth can stop it early.
  const hog = `const held = []; process.on('uncaughtException', () => {}); setTimeout(process.exit, 60_000);
    setInterval(() => held.length < 40 && held.push(Buffer.alloc(20 << 20, 1)), 50);`;
  writeFileSync(join(cwd, 'hog.cjs'), hog);
  const flag = process.platform === 'win32' ? '--tree-memory' : '--call-memory';
  const { stdout, stderr } = runAgent([flag, '300M'], ({ spawnSync }, wrap) => {
    const [command, ...args] = wrap([process.execPath, 'hog.cjs']);
    console.log(spawnSync(command, args, { stdio: 'inherit' }).status === 0 ? 'finished' : 'stopped');
  });
  assert.equal(stdout.trim(), 'stopped', stderr);
  await until('The stop was not logged', () => berth('log').stdout.includes('memory limit of 300 MiB'));
}

async function checkCleanUp() {
  const idle = "require('node:fs').writeFileSync(process.argv[2], String(process.pid)); setTimeout(() => {}, 180_000)";
  writeFileSync(join(cwd, 'idle.cjs'), idle);
  const bystander = spawn(node, ['idle.cjs', 'bystander'], { cwd, env, stdio: 'ignore' });
  await once(bystander, 'spawn');
  try {
    runAgent([], ({ spawn }, wrap) => {
      const [command, ...args] = wrap([process.execPath, 'idle.cjs', 'leftover']);
      spawn(command, args, { detached: true, stdio: 'ignore' });
      setInterval(() => require('node:fs').existsSync('leftover') && process.kill(process.pid, 'SIGKILL'), 500);
    });
    const leftover = Number(readFileSync(join(cwd, 'leftover'), 'utf8'));
    await until('The leftover of a killed agent lives on', () => !isAlive(leftover));
    assert.match(berth('log').stdout, new RegExp(`stopped .*\\b${leftover}\\b`));
    await sleep(100);
    assert.deepEqual([bystander.exitCode, bystander.signalCode], [null, null], 'A bystander was stopped');
  } finally {
    bystander.kill();
  }
}

try {
  for (const check of [checkSelfTest, checkCap, checkCleanUp]) {
    await check();
    console.log(`ok ${check.name}`);
  }
} finally {
  berth('daemon', 'stop');
}
