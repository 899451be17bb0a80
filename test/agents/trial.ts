import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { type AgentName, Agents, FINAL_TEXT } from '../support/agents.js';
import { Box, until } from '../support/box.js';
import type { Subject } from './subjects.js';

/** `setup` types the agent's name with the launchers on PATH. `direct` is the same without them. */
export type Mode = 'run' | 'setup' | 'direct';

/** Outlives the end of its input, and ignores polite signals. */
export const MCP_SERVER = `for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => {});
setTimeout(() => {}, 600_000);
process.stdout.on('error', () => {});
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'stubborn', version: '1' } };
  const tools = [{ name: 'idle', description: 'Does nothing', inputSchema: { type: 'object' } }];
  const result = { initialize: hello, 'tools/list': { tools }, ping: {} }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

/** Holds this many MiB for a minute. */
export const hog = (mib: number) => `node -e 'held = Buffer.alloc(${mib} << 20, 1); setTimeout(() => {}, 60000)'`;

export const commandLine = (pid: number) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');

/** Real agents under Berth, in one box. */
export class Trial {
  readonly box = new Box();
  agents: Agents;
  /** In the command line of each process that Berth should stop, since a sandbox hides their pids. */
  readonly #mark = String(randomInt(1e7, 1e8));
  readonly #mode: Mode;

  private constructor(mode: Mode) {
    this.#mode = mode;
  }

  static async open(context: Parameters<typeof Agents.start>[0], mode: Mode, ...names: AgentName[]): Promise<Trial> {
    const trial = new Trial(mode);
    trial.agents = await Agents.start(context, trial.box, ...new Set(names));
    return trial;
  }

  /** Call it once the agents' own settings are written. */
  async install(): Promise<void> {
    if (this.#mode === 'run') return;
    expect(await this.box.berth(['setup'])).toMatchObject({ status: 0 });
    const launchers = join(this.box.home, '.local/share/berth/bin');
    if (this.#mode === 'setup') this.box.env.PATH = [launchers, this.box.env.PATH].join(delimiter);
  }

  /** What goes in front of an agent's command. */
  get prefix(): string[] {
    return this.#mode === 'run' ? ['berth', 'run', '--'] : [];
  }

  start(name: AgentName, env = {}) {
    return this.box.start([...this.prefix, ...this.agents.argv(name)], { input: '', env });
  }

  /** Runs the scenario `go` to its end, and returns what the user was told on standard error. */
  async play(name: AgentName, env = {}): Promise<string> {
    const { status, stdout, stderr } = await this.start(name, env).done;
    expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: expect.stringContaining(FINAL_TEXT) });
    return stderr;
  }

  /** Lines that only an interactive login shell runs. */
  rc(lines: string): void {
    this.box.write(join(this.box.home, '.bash_profile'), '. ~/.bashrc\n');
    this.box.write(join(this.box.home, '.bashrc'), `case $- in *i*) ;; *) return ;; esac\n${lines}\n`);
  }

  addServer(subject: Subject): void {
    subject.addServer(this.box, process.execPath, [this.box.write('../server.cjs', MCP_SERVER), `${this.#mark}0`]);
  }

  /** A sleep that `marked` finds under this digit. The MCP server has 0. */
  sleep(digit: number): string {
    return `sleep ${this.#mark}${digit}`;
  }

  /** Leaves sleeps 1 to 3 behind, each further from its parent, and returns once they have all got away. */
  get leftovers(): string {
    const quiet = '>/dev/null 2>&1';
    const started = `until [ $(pgrep -cfx '${this.sleep(1).slice(0, -1)}[123]') = 3 ]; do sleep 0.05; done`;
    return `nohup ${this.sleep(1)} ${quiet} & setsid ${this.sleep(2)} ${quiet} & (setsid env -i ${this.sleep(3)} ${quiet} &); ${started}`;
  }

  /** The pids of the marked processes that are running, by digit. */
  marked(): Map<number, number> {
    const { stdout } = spawnSync('pgrep', ['-afx', `(sleep|\\S+ \\S+server.cjs) ${this.#mark}.`], { encoding: 'utf8' });
    return new Map([...stdout.matchAll(/^(\d+) .*(\d)$/gm)].map(([, pid, digit]) => [Number(digit), Number(pid)]));
  }

  async sessions() {
    return (await this.box.json(['ps'])).sessions;
  }

  /** Waits until the only session's agent is the real one, and not its launcher. */
  agentPid(subject: Subject): Promise<number> {
    return until(async () => {
      const [{ pid }] = await this.sessions();
      return subject.process.test(commandLine(pid)) && pid;
    });
  }

  async log(event: string) {
    return (await this.box.json(['log'])).filter((entry) => entry.event === event);
  }

  async ended(): Promise<void> {
    await until(async () => this.marked().size === 0 && (await this.sessions()).length === 0, 60_000);
  }
}
