import type { SettingsFile, SetupContext } from '../setup/description.js';
import { attempt } from '../text/errors.js';
import { shellQuote } from '../text/printable.js';

/** Codex and Gemini CLI share this shape, though one counts the timeout in seconds and the other in milliseconds. */
export function startHook(file: string, agent: string, timeout: number, { berth }: SetupContext): SettingsFile {
  const hook = { type: 'command', command: `${shellQuote(berth)} hook ${agent}`, timeout };
  return { file, entries: [{ at: ['hooks', 'SessionStart'], append: { hooks: [hook] } }] };
}

/** What Berth reads of the payload that both give their start hook. */
export function readStartPayload(text: string): { conversation?: string; transcript?: string; isResume: boolean } {
  const payload = attempt(() => JSON.parse(text) as Record<string, unknown> | null) ?? {};
  const [conversation, transcript] = [payload.session_id, payload.transcript_path].map((value) =>
    typeof value === 'string' ? value : undefined,
  );
  return { conversation, transcript, isResume: payload.source === 'resume' };
}
