import { basename } from 'node:path';
import type { HookCall } from '../adapter.js';
import { adoptFromHook, hookParent, noteFor, readStartPayload } from '../hook.js';

/** Gemini CLI's SessionStart hook. */
export async function geminiHook(call: HookCall): Promise<string | undefined> {
  const agent = hookParent(call);
  if (!agent?.argv.some((word) => basename(word).startsWith('gemini') || word.includes('gemini-cli'))) return undefined;
  const { conversation, transcript = '' } = readStartPayload(call.input);
  const applicant = { kind: 'gemini', pid: agent.pid, notes: { transcript } };
  return adoptFromHook(call, applicant, (id) => noteFor(call, id, conversation));
}
