import { existsSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { type Box, LAB, need, type Outcome, type Started } from './box.js';
import { OFFLINE } from './mock-configs.js';
import { startModel } from './mock-model.mjs';

export { FINAL_TEXT } from './mock-dialects.mjs';
export type AgentName = keyof typeof OFFLINE;
export const AGENT_NAMES = Object.keys(OFFLINE) as AgentName[];
export const AGENT_BIN = join(LAB, 'agents/node_modules/.bin');
const NEEDS_NEWER_NODE = ['pi', 'gemini', 'qwen'];

/**
 * With or without Berth, Qwen Code stops reading when it hears that a shell has exited, and on a busy machine so loses
 * the output of a quick command. This has Node read the pipes once more first.
 */
const DRAIN_BEFORE_EXIT = `const { prototype } = require('node:child_process').ChildProcess;
const { emit } = prototype;
if (process.argv[1]?.includes('qwen-code')) prototype.emit = function (name, ...rest) {
  if (name !== 'exit' || this.spawnfile !== 'bash') return emit.call(this, name, ...rest);
  return !!setTimeout(() => setImmediate(() => emit.call(this, name, ...rest)));
};`;

type Call = string | { sh: string; input?: object } | { tool: string; namespace?: string; input?: object };
/** A function runs while the agent waits for the model, which makes it the place to look at a live session. */
export type Step = Call | (() => Call | undefined | Promise<Call | undefined>);
export interface ToolResult {
  scenario: string;
  step: number;
  output: string;
  /** From the model's asking to its hearing the result. */
  ms: number;
  /** Claude Code only. */
  isError?: boolean;
}

export const shellLine = (argv: string[]) => argv.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');

/** Codex's sandbox masks its daemon's folder at the source of /tmp's bind mount too, which the test namespace hides. */
function prepareCodexSandbox(): void {
  if (process.platform !== 'linux') return;
  const source = /(\/var\/tmp\/\S+) \/tmp /.exec(readFileSync('/proc/self/mountinfo', 'utf8'))?.[1];
  if (source) mkdirSync(join(source, `codex-daemon-${process.getuid()}`), { recursive: true });
}

/**
 * Real agents on a box's PATH, talking to one mock model.
 *
 *     const agents = await Agents.start(context, box, 'claude', 'codex');
 *     agents.steps(['echo one', agents.line('codex', 'inner')]);
 *     agents.steps(['echo two'], 'inner');
 *     await box.berth(['run', ...agents.argv('claude')]);
 *     agents.results('inner');
 */
export class Agents {
  url = '';
  readonly log: ToolResult[] = [];
  /** Every request, for what reaches the model outside tool results. */
  readonly requests: { headers: Record<string, string>; body: unknown }[] = [];
  /** Holds the agents' commands. It comes second on the box's PATH. */
  readonly bin: string;
  readonly #scenarios = new Map<string, Step[]>();
  readonly #box: Box;

  private constructor(box: Box) {
    this.#box = box;
    this.bin = join(box.root, 'agents');
  }

  static async start(context: Parameters<typeof need>[0], box: Box, ...names: AgentName[]): Promise<Agents> {
    for (const name of names) need(context, existsSync(join(AGENT_BIN, name)), `${name} (run .ci/install)`);
    const agents = new Agents(box);
    const model = await startModel({
      stepsOf: (scenario) => agents.#scenarios.get(scenario),
      onResult: (result) => agents.log.push(result),
      onRequest: (request) => agents.requests.push(request),
    });
    onTestFinished(model.close);
    agents.url = model.url;
    mkdirSync(agents.bin);
    // Codex goes without its helper programs when its home lies in the temporary directory.
    box.env.TMPDIR ??= mkdtempSync(join(box.root, 'tmp'));
    box.env.PATH = box.env.PATH.split(delimiter).toSpliced(1, 0, agents.bin).join(delimiter);
    for (const name of names) agents.#install(name);
    return agents;
  }

  /** Sets what the model asks for when a prompt holds `RUN:<scenario>`, and forgets that scenario's earlier results. */
  steps(steps: Step[], scenario = 'go'): void {
    this.#scenarios.set(scenario, steps);
    this.log.splice(0, Infinity, ...this.log.filter((result) => result.scenario !== scenario));
  }

  /** Plays a scenario without a terminal. Close its standard input, as `box.run` does: most agents read it first. */
  argv(name: AgentName, scenario = 'go'): string[] {
    return OFFLINE[name](this.url).headless(`RUN:${scenario}`);
  }

  /** The same as a shell command, for a step that starts a nested agent. */
  line(name: AgentName, scenario = 'go'): string {
    return `${shellLine(this.argv(name, scenario))} </dev/null`;
  }

  /** The text that the model got back for each step. */
  results(scenario = 'go'): string[] {
    return this.log.filter((result) => result.scenario === scenario).map(({ output }) => output);
  }

  /** Starts a Claude Code that takes several turns, as in `conversation(['berth', 'run', 'claude'])`. */
  conversation(argv = ['claude'], options: Parameters<Box['start']>[1] = {}): Conversation {
    const streaming = ['-p', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
    return new Conversation(this.#box.start([...argv, '--allowedTools', 'Bash', ...streaming], options));
  }

  /** Answers the questions that a terminal UI asks at its first start: theme, key, trust in the folder. */
  skipOnboarding(): void {
    const { home, cwd } = this.#box;
    const claude = {
      hasCompletedOnboarding: true,
      // Otherwise a question about auto mode takes the place of the prompt a moment after that appears.
      hasSeenAutoDefaultNudge: true,
      theme: 'dark',
      customApiKeyResponses: { approved: ['dummy-key'], rejected: [] },
      projects: { [cwd]: { hasTrustDialogAccepted: true } },
    };
    if (existsSync(join(this.bin, 'claude'))) this.#box.write(join(home, '.claude.json'), JSON.stringify(claude));
    const codex = join(home, '.codex/config.toml');
    if (existsSync(codex))
      this.#box.write(codex, `${this.#box.read(codex)}\n[projects."${cwd}"]\ntrust_level = "trusted"\n`);
  }

  #install(name: AgentName): void {
    const { env, files } = OFFLINE[name](this.url);
    Object.assign(this.#box.env, env);
    for (const [path, text] of Object.entries(files)) this.#box.write(join(this.#box.home, path), text);
    if (name === 'codex') prepareCodexSandbox();
    const program = join(AGENT_BIN, name);
    if (NEEDS_NEWER_NODE.includes(name)) {
      // Only the agent gets the newer Node: `node` on PATH stays the oldest one that Berth supports.
      // The script is bash's because dash would drop exported functions.
      const preload =
        name === 'qwen'
          ? `NODE_OPTIONS+=' --require ${this.#box.write('../drain.cjs', DRAIN_BEFORE_EXIT)}'; export NODE_OPTIONS\n`
          : '';
      const script = `#!/bin/bash\n${preload}exec ${shellLine([join(AGENT_BIN, 'node'), program])} "$@"\n`;
      this.#box.write(join(this.bin, name), script, 0o755);
    } else {
      symlinkSync(program, join(this.bin, name));
    }
  }
}

export class Conversation {
  readonly child: Started;
  /** Every stream-json message so far. */
  readonly messages: Record<string, unknown>[] = [];
  readonly #lines: AsyncIterator<string>;

  constructor(child: Started) {
    this.child = child;
    this.#lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  }

  /** Sends `RUN:go`, `/compact` or any other prompt, and waits for the end of the turn. */
  async say(content: string): Promise<void> {
    this.child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
    do {
      const { done, value } = await this.#lines.next();
      if (done) throw new Error(`Claude Code ended during "${content}": ${this.child.output.stderr}`);
      this.messages.push(JSON.parse(value));
    } while (this.messages.at(-1).type !== 'result');
  }

  end(): Promise<Outcome> {
    this.child.stdin.end();
    return this.child.done;
  }
}
