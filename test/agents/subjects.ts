import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentName } from '../support/agents.js';
import type { Box } from '../support/box.js';

export function mergeJson(box: Box, name: string, more: object): void {
  const file = join(box.home, name);
  box.write(file, JSON.stringify({ ...(existsSync(file) ? JSON.parse(box.read(file)) : {}), ...more }, null, 2));
}

/** Keys go first, where no table can capture them. */
export function editCodexConfig(box: Box, { keys = '', tables = '' }): void {
  const file = join(box.home, '.codex/config.toml');
  box.write(file, `${keys}\n${box.read(file)}\n${tables}\n`);
}

export function sandboxCodex(box: Box, { writableTmp = false } = {}): void {
  const file = join(box.home, '.codex/config.toml');
  box.write(file, box.read(file).replace('danger-full-access', 'workspace-write'));
  // The box lies in /tmp, where a user's home and Berth's state do not.
  editCodexConfig(box, { keys: `sandbox_workspace_write.exclude_slash_tmp = ${!writableTmp}` });
}

export const OPENCODE_CONFIG = '.config/opencode/opencode.json';

export interface Subject {
  title: string;
  name: AgentName;
  sandboxed?: boolean;
  /** The variable that holds its provider key. */
  key: string;
  /** Matches the command line of the process that really is the agent. */
  process: RegExp;
  addServer(box: Box, command: string, args: string[]): void;
  /** Forbids `touch`, in the agent's own way. */
  deny(box: Box): void;
}

const codex: Subject = {
  title: 'codex with full access',
  name: 'codex',
  key: 'MOCK_KEY',
  process: /^\S+\/vendor\/\S+\/codex /,
  addServer: (box, command, args) =>
    editCodexConfig(box, {
      tables: `[mcp_servers.stubborn]\nrequired = true\ncommand = "${command}"\nargs = ${JSON.stringify(args)}`,
    }),
  deny: (box) =>
    box.write(join(box.home, '.codex/rules/test.rules'), 'prefix_rule(pattern=["touch"], decision="forbidden")\n'),
};

export const SUBJECTS: Subject[] = [
  {
    title: 'claude',
    name: 'claude',
    key: 'ANTHROPIC_API_KEY',
    process: /^\S*claude /,
    addServer: (box, command, args) => mergeJson(box, '.claude.json', { mcpServers: { stubborn: { command, args } } }),
    deny: (box) => mergeJson(box, '.claude/settings.json', { permissions: { deny: ['Bash(touch:*)'] } }),
  },
  codex,
  { ...codex, title: 'codex in its sandbox', sandboxed: true },
  {
    title: 'opencode',
    name: 'opencode',
    key: 'MOCK_KEY',
    process: /^\S*opencode /,
    addServer: (box, command, args) =>
      mergeJson(box, OPENCODE_CONFIG, { mcp: { stubborn: { type: 'local', command: [command, ...args] } } }),
    deny: (box) => mergeJson(box, OPENCODE_CONFIG, { permission: { bash: { '*': 'allow', 'touch *': 'deny' } } }),
  },
  {
    title: 'pi',
    name: 'pi',
    key: 'MOCK_KEY',
    process: /^pi\b/,
    addServer: (box, command, args) =>
      mergeJson(box, '.pi/agent/mcp.json', { mcpServers: { stubborn: { command, args } } }),
    // pi has no rules of its own: its users write them as extensions.
    deny: (box) =>
      box.write(
        join(box.home, '.pi/agent/extensions/rules.js'),
        `export default (pi) => { pi.on('tool_call', ({ input }) => input.command?.startsWith('touch') ? { block: true, reason: 'denied' } : undefined) };`,
      ),
  },
  {
    title: 'gemini',
    name: 'gemini',
    key: 'GEMINI_API_KEY',
    process: /--max-old-space-size=\d+ \S*gemini /,
    addServer: (box, command, args) =>
      mergeJson(box, '.gemini/settings.json', { mcpServers: { stubborn: { command, args } } }),
    deny: (box) =>
      box.write(
        join(box.home, '.gemini/policies/test.toml'),
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 900\n',
      ),
  },
  {
    title: 'copilot',
    name: 'copilot',
    key: 'COPILOT_PROVIDER_API_KEY',
    process: /^\S+\/copilot-\w+-\w+\/copilot /,
    addServer: (box, command, args) =>
      mergeJson(box, '.copilot/mcp-config.json', { mcpServers: { stubborn: { command, args, tools: ['*'] } } }),
    // Its rules are flags, and every launch in these tests has the one that forbids `touch`.
    deny: () => {},
  },
  {
    title: 'qwen',
    name: 'qwen',
    key: 'OPENAI_API_KEY',
    process: /--expose-gc \S*cli\.js /,
    addServer: (box, command, args) =>
      mergeJson(box, '.qwen/settings.json', { mcpServers: { stubborn: { command, args } } }),
    deny: (box) => mergeJson(box, '.qwen/settings.json', { permissions: { deny: ['Bash(touch *)'] } }),
  },
];

export const subjectNamed = (name: AgentName) => SUBJECTS.find((subject) => subject.name === name);
export const MATRIX = SUBJECTS.flatMap((subject) => (['run', 'setup'] as const).map((mode) => ({ ...subject, mode })));
