import { join } from 'node:path';
import type { InstalledFile, SetupContext, SetupDescription } from '../setup/description.js';
import { shimFiles } from '../setup/scripts.js';
import { attempt } from '../system/errors.js';
import { shellQuote } from '../system/printable.js';
import { hookShim } from './hook-shim.js';

export function installedHook(agent: string, { directory }: SetupContext): string {
  return join(directory, agent, 'berth-hook');
}

export function hookFiles(agent: string, context: SetupContext): InstalledFile[] {
  return shimFiles(installedHook(agent, context), hookShim(agent).fields, `hook ${agent}`, context);
}

/** Settings travel to machines and containers that have no Berth. There this line does nothing, and says nothing. */
export function hookCommand(agent: string, context: SetupContext, ...args: string[]): string {
  const program = shellQuote(installedHook(agent, context));
  return [`[ ! -x ${program} ] || exec ${program}`, ...args].join(' ');
}

/** Codex and Gemini CLI share this shape, though one counts the timeout in seconds and the other in milliseconds. */
export function startHook(file: string, agent: string, timeout: number, context: SetupContext): SetupDescription {
  const hook = { type: 'command', command: hookCommand(agent, context), timeout };
  return {
    settings: [{ file, entries: [{ at: ['hooks', 'SessionStart'], append: { hooks: [hook] } }] }],
    files: hookFiles(agent, context),
  };
}

/** What Berth reads of the payload that both give their start hook. */
export function readStartPayload(text: string): { conversation?: string; transcript?: string; isResume: boolean } {
  const payload = attempt(() => JSON.parse(text) as Record<string, unknown> | null) ?? {};
  const [conversation, transcript] = [payload.session_id, payload.transcript_path].map((value) =>
    typeof value === 'string' ? value : undefined,
  );
  return { conversation, transcript, isResume: payload.source === 'resume' };
}
