// Each agent's own way to be given hooks and an MCP server.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellLine } from '../../support/agents.js';
import type { Box } from '../../support/box.js';
import { editCodexConfig, mergeJson, OPENCODE_CONFIG, type Subject } from '../subjects.js';

const HOOK_FILES = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  qwen: '.qwen/settings.json',
};

export function addHook(box: Box, { name }: Subject, event: string, hook: { command: string; [key: string]: unknown }) {
  const file = join(box.home, HOOK_FILES[name]);
  const { hooks = {} } = existsSync(file) ? JSON.parse(box.read(file)) : {};
  hooks[event] = [...(hooks[event] ?? []), { hooks: [{ type: 'command', ...hook }] }];
  mergeJson(box, HOOK_FILES[name], { hooks });
}

/** Runs a program early in the session. For opencode and pi, which have no hooks, a plugin does it. */
export function addStartHook(box: Box, subject: Subject, [program, ...args]: string[]): void {
  const imports = `import { execFileSync } from 'node:child_process';`;
  const run = `() => void execFileSync(${JSON.stringify(program)}, ${JSON.stringify(args)})`;
  if (subject.name === 'opencode') {
    const plugin = `${imports}\nexport const Hook = async () => ({ 'chat.message': async () => (${run})() });`;
    box.write(join(box.home, '.config/opencode/plugins/hook.js'), plugin);
  } else if (subject.name === 'pi') {
    const extension = `${imports}\nexport default (pi) => { pi.on('agent_start', ${run}) };`;
    box.write(join(box.home, '.pi/agent/extensions/hook.js'), extension);
  } else if (subject.name === 'copilot') {
    const sessionStart = [{ type: 'command', bash: shellLine([program, ...args]) }];
    mergeJson(box, '.copilot/hooks/start.json', { version: 1, hooks: { sessionStart } });
  } else {
    addHook(box, subject, 'SessionStart', { command: shellLine([program, ...args]) });
  }
}

export function addMcpServer(box: Box, { name }: Subject, argv: string[], env: Record<string, string>): void {
  const [command, ...args] = argv;
  if (name === 'codex') {
    const variables = Object.entries(env).map(([key, value]) => `"${key}" = "${value}"`);
    const server = [`command = "${command}"`, `args = ${JSON.stringify(args)}`, `env = { ${variables} }`];
    const waits = ['required = true', 'startup_timeout_sec = 120', 'default_tools_approval_mode = "approve"'];
    editCodexConfig(box, { tables: ['[mcp_servers.everything]', ...server, ...waits].join('\n') });
  } else if (name === 'opencode') {
    const everything = { type: 'local', command: argv, environment: env, timeout: 120_000 };
    mergeJson(box, OPENCODE_CONFIG, { mcp: { everything } });
  } else if (name === 'copilot') {
    mergeJson(box, '.copilot/mcp-config.json', { mcpServers: { everything: { command, args, env, tools: ['*'] } } });
  } else if (name === 'qwen') {
    mergeJson(box, '.qwen/settings.json', {
      mcpServers: { everything: { command, args, env, alwaysLoadTools: true } },
    });
  } else {
    const file = { claude: '.claude.json', pi: '.pi/agent/mcp.json', gemini: '.gemini/settings.json' }[name];
    const offered = { claude: { alwaysLoad: true }, pi: { exposure: 'direct' }, gemini: {} }[name];
    mergeJson(box, file, { mcpServers: { everything: { command, args, env, ...offered } } });
  }
}

/** What an agent needs on its command line to call the MCP server and to run the hooks unasked. */
export const EXTRA_ARGUMENTS = { claude: ['mcp__everything'], codex: ['--dangerously-bypass-hook-trust'] };
