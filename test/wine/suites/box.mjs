// What the suites share. They run in Windows Node, where Vitest's native parts are not installed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

if (!process.env.BERTH_TEST_ISOLATED) throw new Error('Run these by way of scripts/isolated.mjs.');

export const PACKAGE = process.env.BERTH_TEST_PACKAGE ?? fileURLToPath(new URL('../../..', import.meta.url));
export const BERTH = join(PACKAGE, 'dist/berth.cjs');
export const ACTOR = fileURLToPath(new URL('actor.mjs', import.meta.url));
export const NODE = process.execPath;
export const fromPackage = createRequire(BERTH);

export async function until(check, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (let cause; ; await sleep(50)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Still not true after ${timeoutMs} ms: ${check}`, { cause });
  }
}

export function alive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The command line of an actor that records its pid under `name`, takes the steps, and stays. See actor.mjs. */
export function actor(name, ...steps) {
  return [NODE, ACTOR, name, Buffer.from(JSON.stringify(steps)).toString('base64url')];
}

export function berth(...args) {
  return [NODE, BERTH, ...args];
}

/** One user's scratch machine. */
export class Box {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'berth test ')));
  env = {
    SystemRoot: process.env.SystemRoot,
    Path: `${dirname(NODE)};${process.env.SystemRoot}\\System32`,
    USERPROFILE: this.path('home'),
    BERTH_HOME: this.path('berth'),
  };

  constructor(context, { makesSelfTest = false } = {}) {
    mkdirSync(this.path('home'));
    // Wine gives the supervisor its own CPU time as every process's, so an idle leftover could pass for one at work.
    this.write('berth/config.toml', '[cleanup]\nfinish = 0\n');
    // Wine fails the self-test, which would switch off what these suites are about. They run as after one that passed.
    const passed = process.env.BERTH_TEST_PASSED_SELF_TEST;
    if (passed && !makesSelfTest) cpSync(passed, this.env.BERTH_HOME, { recursive: true });
    context.after(async () => {
      // Actors watch for this file, so that no pid is ever signalled after its process may have ended.
      this.write('over', '');
      if (existsSync(this.env.BERTH_HOME)) await this.berth('daemon', 'stop');
    });
  }

  path(name) {
    return resolve(this.root, name);
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  list(name) {
    return readdirSync(this.path(name));
  }

  pid(name) {
    return until(() => Number(this.read(`${name}.pid`)));
  }

  /** `done` settles on exit, not on the end of output, which a surviving child could hold open. */
  start([program, ...args], { env, input = '' } = {}) {
    const child = spawn(program, args, { cwd: this.root, env: { ...this.env, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    const closed = once(child, 'close');
    child.done = once(child, 'exit').then(async ([status]) => {
      await Promise.race([closed, sleep(1000)]);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      return { ...output, status };
    });
    return child;
  }

  berth(...args) {
    return this.start(berth(...args)).done;
  }

  async json(...args) {
    const { stdout, stderr } = await this.berth(...args, '--json');
    if (!stdout) throw new Error(`berth ${args.join(' ')} printed no JSON: ${stderr}`);
    return JSON.parse(stdout);
  }

  async session(pid) {
    return (await this.json('ps')).sessions.find((session) => session.pid === pid);
  }
}
