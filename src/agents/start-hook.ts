import type { SettingsFile, SetupContext } from '../setup/description.js';
import { shellQuote } from '../text/printable.js';

/** Codex and Gemini CLI share this shape, though one counts the timeout in seconds and the other in milliseconds. */
export function startHook(file: string, agent: string, timeout: number, { berth }: SetupContext): SettingsFile {
  const hook = { type: 'command', command: `${shellQuote(berth)} hook ${agent}`, timeout };
  return { file, entries: [{ at: ['hooks', 'SessionStart'], append: { hooks: [hook] } }] };
}
