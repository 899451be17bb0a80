import type { SettingsFile, SetupContext } from '../setup/description.js';
import { attempt } from '../text/errors.js';
import { shellQuote } from '../text/printable.js';

/** Codex and Gemini CLI share this shape, though one counts the timeout in seconds and the other in milliseconds. */
export function startHook(file: string, agent: string, timeout: number, { berth }: SetupContext): SettingsFile {
  const hook = { type: 'command', command: `${shellQuote(berth)} hook ${agent}`, timeout };
  return { file, entries: [{ at: ['hooks', 'SessionStart'], append: { hooks: [hook] } }] };
}

/** What Berth reads of the payload that both give their start hook. */
export function readStartPayload(text: string): { conversation?: string; isResume: boolean } {
  const payload = attempt(() => JSON.parse(text) as { session_id?: unknown; source?: unknown } | null);
  const conversation = typeof payload?.session_id === 'string' ? payload.session_id : undefined;
  return { conversation, isResume: payload?.source === 'resume' };
}
