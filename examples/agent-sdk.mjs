// Runs one query of the Claude Agent SDK under Berth: node agent-sdk.mjs "Run the tests"
import { query } from '@anthropic-ai/claude-agent-sdk';
import { spawnClaudeCodeProcess } from 'berth-supervisor';

const options = { spawnClaudeCodeProcess, settingSources: [], allowedTools: ['Bash'] };

for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === 'result') console.log(message.result);
}
