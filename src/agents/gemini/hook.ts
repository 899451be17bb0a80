import { basename } from 'node:path';
import type { HookCall } from '../adapter.js';
import { adoptFromHook, hookParent, noteFor } from '../adoption.js';
import { readStartPayload } from '../start-hook.js';

/** Gemini CLI's SessionStart hook. */
export async function geminiHook(call: HookCall): Promise<string | undefined> {
  const agent = hookParent(call);
  if (!agent?.argv.some((word) => basename(word).startsWith('gemini') || word.includes('gemini-cli'))) return undefined;
  const { conversation, transcript = '' } = readStartPayload(call.input);
  const applicant = { kind: 'gemini', pid: agent.pid, notes: { transcript } };
  return adoptFromHook(call, applicant, 'it has no login environment and no caps per call', (id) =>
    noteFor(call, id, conversation),
  );
}
