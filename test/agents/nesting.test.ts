import { expect, test } from 'vitest';
import { AGENT_BIN, Agents, shellLine } from '../support/agents.js';
import { Box, until } from '../support/box.js';
import { OFFLINE } from '../support/mock-configs.js';
import { MATRIX } from './subjects.js';
import { hog, Trial } from './trial.js';

// In its sandbox Codex has no network, so an agent that it started could reach no model.
const pairs = MATRIX.filter(({ sandboxed }) => !sandboxed).map(({ name, mode }) => ({
  outer: name,
  inner: {
    claude: 'codex',
    codex: 'claude',
    opencode: 'pi',
    pi: 'gemini',
    gemini: 'opencode',
    copilot: 'qwen',
    qwen: 'copilot',
  }[name],
  mode,
}));
pairs.push({ outer: 'codex', inner: 'codex', mode: 'setup' });

test.for(pairs)('$inner started by $outer, by $mode, shares its ceiling and ends alone', async (pair, context) => {
  const { outer, inner, mode } = pair;
  const trial = await Trial.open(context, mode, outer, inner);
  const { box, agents } = trial;
  // Neither hog reaches a limit alone, and together they pass the tree's.
  box.config('[limits]\ncall_memory = "2G"\ntree_memory = "600M"\n');
  await trial.install();
  const hold = `node -e 'held = Buffer.alloc(200 << 20, 1); fs.writeFileSync("held", ""); setTimeout(() => {}, 600000)'`;
  // Copilot CLI keeps from its commands the variables that lead Qwen Code to its model.
  const hidden = inner === 'qwen' ? Object.entries(OFFLINE.qwen(agents.url).env) : [];
  const nested = `${hidden.map(([name, value]) => `${name}=${shellLine([value])} `).join('')}${shellLine(trial.prefix)} ${agents.line(inner, 'inner')}; echo "nested=$?"`;
  let sessions = [];
  let afterwards = [];
  agents.steps([
    `setsid ${trial.sleep(4)} >/dev/null 2>&1 & setsid ${hold} >/dev/null 2>&1 & until [ -e held ]; do sleep 0.05; done`,
    // After half a minute, Copilot CLI would hand the command back, and later add a result that no step asked for.
    { sh: `${nested} >nested`, input: outer === 'copilot' ? { initial_wait: 600 } : {} },
    // Codex hands a slow command back to the model before it has ended.
    'until [ -s nested ]; do sleep 0.1; done',
    async () => {
      await until(() => !trial.marked().has(2));
      afterwards = [...trial.marked().keys()];
      return undefined;
    },
  ]);
  agents.steps(
    [
      trial.leftovers,
      async () => {
        sessions = await trial.sessions();
        return hog(400);
      },
    ],
    'inner',
  );
  await trial.play(outer);

  const root = sessions.find(({ parent }) => !parent);
  expect(sessions).toHaveLength(2);
  expect(root.agent).toBe(outer);
  expect(sessions).toContainEqual(expect.objectContaining({ agent: inner, parent: root.id, tree: root.id }));
  expect(agents.results('inner')[1]).toContain("berth: this command was stopped at the tree's memory limit of 600 MiB");
  expect(box.read('nested')).toBe('nested=0\n');
  expect(afterwards, (await box.berth(['log'])).stdout).toContain(4);
  await trial.ended();
});

const STARTS = [
  { from: 'a Stop hook', by: 'name', setup: false },
  { from: 'a Stop hook', by: 'path', setup: false },
  { from: 'a Stop hook', by: 'path', setup: true },
  { from: 'an MCP server', by: 'name', setup: false },
  { from: 'an MCP server', by: 'path', setup: false },
];

test.for(STARTS)(
  'a Claude Code that $from starts by $by stops at the depth limit (setup: $setup)',
  async (start, context) => {
    const box = new Box();
    const agents = await Agents.start(context, box, 'claude');
    box.config('[limits]\nmax_depth = 2\n');
    const program = start.by === 'name' ? 'claude' : `${AGENT_BIN}/claude`;
    // The last level only keeps a failing test from running away.
    const again = `export LEVEL=x$LEVEL; echo $LEVEL >>levels; [ $LEVEL = xxxxx ] || ${program} -p RUN:go --allowedTools Bash </dev/null >&2; touch over`;
    const isHook = start.from === 'a Stop hook';
    const hooks = { Stop: [{ hooks: [{ type: 'command', command: again }] }] };
    const mcpServers = { again: { command: 'sh', args: ['-c', again] } };
    box.write(
      `${box.home}/${isHook ? '.claude/settings.json' : '.claude.json'}`,
      JSON.stringify(isHook ? { hooks } : { mcpServers }),
    );
    if (start.setup) await box.berth(['setup', 'claude']);
    agents.steps([isHook ? 'true' : 'until [ -e over ]; do sleep 0.05; done']);
    await (start.setup ? box.run(agents.argv('claude')) : box.berth(['run', ...agents.argv('claude')]));
    // The first two levels each start one more. The third is refused, though its servers can outrun its hook.
    const deepest = Math.max(
      ...box
        .read('levels')
        .split('\n')
        .map(({ length }) => length),
    );
    expect(deepest).toBeOneOf(start.by === 'path' && !isHook ? [2, 3] : [2]);
    expect((await box.json(['log'])).filter(({ event }) => event === 'refused')).not.toEqual([]);
  },
);
