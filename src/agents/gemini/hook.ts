import { basename } from 'node:path';
import { askForNote } from '../../sessions/telling/ask-note.js';
import type { HookInput } from '../adapter.js';
import { adoptFromHook, hookParent } from '../adoption.js';
import { readStartPayload } from '../start-hook.js';

/** Gemini CLI's SessionStart hook. */
export async function geminiHook({ input }: HookInput): Promise<string | undefined> {
  const agent = hookParent();
  if (!agent?.argv.some((word) => basename(word).startsWith('gemini') || word.includes('gemini-cli'))) return undefined;
  const { conversation, transcript = '' } = readStartPayload(await input());
  const applicant = { kind: 'gemini', pid: agent.pid, notes: { transcript } };
  return adoptFromHook(applicant, 'it has no login environment and no caps per call', (id) =>
    askForNote({ id, conversation }),
  );
}
