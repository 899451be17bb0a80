// The real agents' ordinary turns are in test/agents. These are the records that they leave after a crash or a long day.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readActivity as readClaude } from '../../src/agents/claude/activity.js';
import { readThread } from '../../src/agents/codex/activity.js';
import { readActivity as readGemini } from '../../src/agents/gemini/activity.js';
import { readPluginActivity } from '../../src/agents/plugin-activity.js';
import { Box } from '../support/box.js';

const STARTED = 100_000;
const NOW = 200_000;
const facts = (more: object) => ({
  agentPid: 7,
  agentStartedAt: STARTED,
  directory: '',
  notes: {},
  lastStartAt: 0,
  ...more,
});
const jsonl = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
const timestamp = (at: number) => new Date(at).toISOString();

test.each([
  ['{"status":"shell","statusUpdatedAt":150000}', { activity: 'idle', since: 150_000 }],
  ['{"status":"waiting","statusUpdatedAt":50000}', undefined],
  ['{"status":"dreaming","statusUpdatedAt":150000}', undefined],
  ['{"status":"bu', undefined],
])("Claude Code's record %s", (text, expected) => {
  const box = new Box();
  box.write('sessions/7.json', text);
  expect(readClaude(facts({ notes: { config: box.cwd } }))).toEqual(expected);
});

test("a plugin's version 1 line opens", () => {
  const box = new Box();
  box.write('activity', readFileSync(new URL('../formats/v1/activity', import.meta.url)));
  expect(readPluginActivity(facts({ directory: box.cwd }))).toEqual({ activity: 'waiting', since: 1_798_216_693_221 });
});

const codex = (at: number, type: string, more = {}) => ({
  timestamp: timestamp(at),
  type: 'event_msg',
  payload: { type, ...more },
});
const codexCall = (at: number, name: string) => [codex(at - 1, 'task_started'), codex(at, 'function_call', { name })];

test.each([
  ['a command that has not begun', codexCall(150_000, 'exec_command'), 0, 'waiting'],
  ['a command that has', codexCall(150_000, 'exec_command'), 150_010, 'working'],
  ['a command that was only just asked for', codexCall(NOW - 100, 'exec_command'), 0, 'working'],
  ['a slow MCP tool', codexCall(150_000, 'search'), 0, 'working'],
  ['a turn that a killed Codex left', codexCall(50_000, 'exec_command'), 0, 'idle'],
  [
    'a turn too long to read',
    [...codexCall(150_000, 'exec_command'), codex(160_000, 'function_call_output', { output: 'x'.repeat(300_000) })],
    0,
    'working',
  ],
])("Codex's transcript with %s", (_, lines, lastStartAt, activity) => {
  const file = new Box().write('rollout.jsonl', jsonl(lines));
  expect(readThread(file, facts({ lastStartAt }), NOW).activity).toBe(activity);
});

const gemini = (at: number, type: string, content: unknown) => ({ id: 'x', timestamp: timestamp(at), type, content });
const prompt = (at: number, text = 'Go on') => gemini(at, 'user', [{ text }]);

test.each([
  ['only its own preamble', [prompt(150_000, '<session_context>\n</session_context>')], 'idle'],
  ['a prompt after the note', [prompt(150_000, '<hook_context>Berth</hook_context>\n\nGo on')], 'working'],
  ['a failed request', [prompt(150_000), gemini(160_000, 'error', 'Quota')], 'idle'],
  ['a notice in mid-turn', [prompt(150_000), gemini(160_000, 'info', 'Switched model')], 'working'],
  ['a turn that a killed Gemini CLI left', [prompt(50_000)], 'idle'],
])("Gemini CLI's transcript with %s", (_, lines, activity) => {
  const transcript = new Box().write('chat.jsonl', jsonl(lines));
  expect(readGemini(facts({ notes: { transcript } }), NOW).activity).toBe(activity);
});
