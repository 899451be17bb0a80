import { basename } from 'node:path';
import { adoptFromHook, hookParent } from '../adoption.js';

/** Gemini CLI's SessionStart hook. */
export async function geminiHook(): Promise<string | undefined> {
  const agent = hookParent();
  if (!agent?.argv.some((word) => basename(word).startsWith('gemini') || word.includes('gemini-cli'))) return undefined;
  return adoptFromHook('gemini', agent.pid, 'it has no login environment and no caps per call');
}
