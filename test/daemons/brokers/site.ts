import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { berthPaths } from '../../../src/system/paths.js';
import { shellQuote } from '../../../src/system/printable.js';
import { alive, Box, CHECKOUT, dispose, until } from '../../support/box.js';

export const SERVER = join(CHECKOUT, 'test/daemons/brokers/server.cjs');
const AGENT = join(CHECKOUT, 'test/daemons/brokers/agent.cjs');

export const gone = (pid: number) => until(() => !alive(pid));

/** A connection that stays open. `ask` resolves with the next line, or nothing if the other side hangs up. */
export async function dial(path: string) {
  const socket = createConnection(path);
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  const lines = createInterface({ input: socket }).on('error', () => {});
  const replies = lines[Symbol.asyncIterator]();
  return {
    close: () => socket.destroy(),
    async ask(line: string): Promise<string | undefined> {
      socket.write(`${line}\n`);
      return (await replies.next().catch(() => undefined))?.value;
    },
  };
}

/** One request on a connection of its own. Gives the pid that answered. */
export async function tell(path: string, line = 'ping') {
  const client = await dial(path);
  const reply = await client.ask(line);
  client.close();
  return Number(reply);
}

/** A box with the test broker and the test agent at hand. */
export class Site extends Box {
  readonly paths = berthPaths(this.berthHome);

  /** The grace period is long, so that only a test that waits for KILL depends on it. */
  constructor(toml = '', grace = '20s') {
    super();
    this.env.STARTS = this.path('starts');
    this.config(`[cleanup]\ngrace = "${grace}"\n${toml}`);
    onTestFinished(() => this.starts.forEach(dispose));
  }

  /** The pid of every broker that has run. */
  get starts() {
    return this.lines('starts').map(Number);
  }

  lines(name: string) {
    return existsSync(this.path(name)) ? this.read(name).split('\n').filter(Boolean) : [];
  }

  /** What brokers have in the state directory. */
  get files() {
    const { state, sockets } = this.paths;
    return [...readdirSync(join(state, 'brokers')), ...readdirSync(sockets).filter((name) => /^[ber]-/.test(name))];
  }

  ensureWords(flags: string[] = [], traits: string[] = []) {
    return ['broker', 'ensure', 'echo', ...flags, '--', process.execPath, SERVER, ...traits];
  }

  async ensure(flags: string[] = [], traits: string[] = [], options = {}) {
    const { status, stdout, stderr } = await this.berth(this.ensureWords(flags, traits), options);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return JSON.parse(stdout);
  }

  list() {
    return this.json(['broker', 'ls']);
  }

  async events(event: string) {
    return (await this.json(['log'])).filter((entry) => entry.event === event && entry.broker);
  }

  async supervisor(): Promise<number> {
    return (await this.json(['daemon', 'status'])).pid;
  }

  async killSupervisor() {
    const pid = await this.supervisor();
    process.kill(pid, 'SIGKILL');
    await gone(pid);
  }

  /** A supervised session that runs what it is told. */
  async session(options = {}) {
    const launcher = this.start(['berth', 'run', '--no-env', '--', process.execPath, AGENT], options);
    let calls = 0;
    const run = (script: string) => {
      const id = ++calls;
      launcher.stdin?.write(`${JSON.stringify([id, script])}\n`);
      const line = () => launcher.output.stdout.split('\n').find((text) => text.startsWith(`{"id":${id},`));
      return until(() => JSON.parse(line() ?? ''), 60_000);
    };
    const [pid, id] = (await run('echo $PPID $BERTH_SESSION')).stdout.trim().split(' ');
    return {
      id,
      pid: Number(pid),
      run,
      ensure: async (flags: string[] = [], traits: string[] = []) => {
        const line = ['berth', ...this.ensureWords(flags, traits)].map(shellQuote).join(' ');
        return JSON.parse((await run(`"$BERTH_SHELL" -c ${shellQuote(line)}`)).stdout);
      },
      done: launcher.done,
      end() {
        launcher.stdin?.end();
        return launcher.done;
      },
    };
  }
}
