import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import { startIsland } from '../../doctor/island.js';
import { Agents, type Step, shellLine } from '../../support/agents.js';
import { BERTH, Box, until } from '../../support/box.js';
import { type Subject, sandboxCodex } from '../subjects.js';
import type { Mode } from '../trial.js';
import { normalize, normalizeInherited } from './normalize.js';
import type { Probe } from './probe.js';
import { EXTRA_ARGUMENTS } from './settings.js';
import { furnish } from './workspace.js';

/** Gemini CLI lists its skills in the order in which they happened to load, so that tool's words are compared as a set. */
function describeTool(tool): string {
  const text = JSON.stringify(tool);
  return tool.name === 'activate_skill'
    ? text
        .split(/[^\w-]+/)
        .sort()
        .join(' ')
    : text;
}

export type Way = 'plain' | Mode;
/** Each aspect of a run, such as "result: pytest" or "hook: variable PATH", with what was seen of it. */
export type Observations = Map<string, string>;

type Terminal = ReturnType<typeof startIsland>;
const PATIENCE_MS = 900_000;

/** The tools of the model's last request. Codex groups an MCP server's tools in a namespace. */
function offeredTools(agents: Agents): { name: string; namespace?: string }[] {
  const { tools } = agents.requests.findLast(({ body }) => body.tools?.length > 0).body;
  return tools.flatMap(
    (tool) =>
      tool.functionDeclarations ??
      tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ??
      tool.function ??
      tool,
  );
}

function stepOf(agents: Agents, call: Probe['call']): Step {
  if (typeof call === 'string') return call;
  return () => {
    const { name = 'no-such-tool', namespace } = offeredTools(agents).find(({ name }) => call.tool.test(name)) ?? {};
    return { tool: name, namespace, input: call.input };
  };
}

function* witnessed(box: Box): Iterable<[string, string]> {
  for (const witness of readdirSync(box.path('.scenario/seen'))) {
    const report = readFileSync(box.path(`.scenario/seen/${witness}`), 'latin1');
    for (const [, aspect, value] of report.matchAll(/^([^\t\n]*)\t(.*)$/gm)) {
      yield [`${witness}: ${aspect}`, normalizeInherited(box, aspect, value)];
    }
  }
}

function* writtenFiles(box: Box): Iterable<[string, string]> {
  for (const name of readdirSync(box.cwd, { recursive: true, encoding: 'utf8' })) {
    const stats = statSync(box.path(name));
    if (/^\.(git\/|scenario|line-)|\.vite/.test(name) || !stats.isFile()) continue;
    const digest = createHash('sha256')
      .update(readFileSync(box.path(name)))
      .digest('hex');
    yield [`file: ${name}`, `${stats.mode.toString(8)} ${digest}`];
  }
  for (const folder of ['.', '.config', '.local/share', '.local/state']) {
    const path = join(box.home, folder);
    for (const name of existsSync(path) ? readdirSync(path) : []) yield [`home: ${join(folder, name)}`, 'exists'];
  }
}

/** Installs Berth as its manual says, and gives the words that go in front of the agent's command. */
async function install(box: Box, terminal: Terminal, way: Way): Promise<string[]> {
  if (way === 'plain') return [];
  // As npm installs it. The sh script that other tests use would drop variables by itself.
  rmSync(box.path('../bin/berth'));
  symlinkSync(BERTH, box.path('../bin/berth'));
  if (way === 'run') return ['berth', 'run', '--'];
  expect(await terminal.sh('berth setup')).toMatchObject({ status: 0 });
  const rc = join(box.home, '.bashrc');
  if (way === 'setup') box.write(rc, `${box.read(rc)}export PATH="$HOME/.local/share/berth/bin:$PATH"\n`);
  return [];
}

/** Plays the probes in one life of the agent, in a pid namespace that holds nothing else. */
export async function observe(
  context: TestContext,
  subject: Subject,
  way: Way,
  probes: Probe[],
): Promise<Observations> {
  const box = new Box();
  const agents = await Agents.start(context, box, subject.name);
  furnish(box);
  if (subject.sandboxed) sandboxCodex(box);
  for (const probe of probes) {
    for (const [name, text] of Object.entries(probe.files ?? {})) box.write(name, text, 0o755);
    probe.configure?.(box, subject);
  }

  const seen: Observations = new Map();
  const terminal = startIsland(context, box);
  async function runUserLines(moment: 'before' | 'meanwhile' | 'afterwards'): Promise<void> {
    for (const { name, [moment]: line } of probes) {
      if (line) seen.set(`${moment}: ${name}`, normalize(box, (await terminal.sh(line)).stdout));
    }
  }
  await runUserLines('before');
  const prefix = await install(box, terminal, way);

  const calls = probes.filter(({ call }) => call);
  agents.steps([
    ...calls.map(({ call }) => stepOf(agents, call)),
    async () => {
      await runUserLines('meanwhile');
      return undefined;
    },
  ]);
  const argv = [...prefix, ...agents.argv(subject.name), ...(EXTRA_ARGUMENTS[subject.name] ?? [])];
  const launch = ['. ~/.bashrc', `set -- ${shellLine(argv)}`, ...probes.flatMap(({ launch }) => launch ?? [])];
  box.write('../launch', `${launch.join('\n')}\nexec "$@"\n`);
  await terminal.sh(`setsid -f bash -c 'bash ../launch >../stdout 2>../stderr; echo $? >../status'`);
  seen.set('agent: status', (await until(() => box.read('../status'), PATIENCE_MS)).trim());
  expect(agents.log, `${way}: ${box.read('../stderr').slice(-2000)}`).toHaveLength(calls.length);
  if (way !== 'plain') {
    await until(async () => JSON.parse((await terminal.sh('berth ps --json')).stdout).sessions.length === 0, 120_000);
  }
  await runUserLines('afterwards');

  for (const { step, output, isError } of agents.log) {
    seen.set(`result: ${calls[step].name}`, normalize(box, `${isError ? 'Error: ' : ''}${output}`));
  }
  for (const tool of offeredTools(agents)) seen.set(`tool: ${tool.name}`, normalize(box, describeTool(tool)));
  seen.set('agent: output', normalize(box, box.read('../stdout')));
  seen.set(
    'agent: messages from Berth',
    box
      .read('../stderr')
      .match(/^berth:.*/gm)
      ?.join('\n') ?? '',
  );
  return new Map([...seen, ...witnessed(box), ...writtenFiles(box)]);
}
