import { joinSession } from '../../client/join.js';
import { attempt } from '../../text/errors.js';
import type { HookInput } from '../adapter.js';

interface Payload {
  hook_event_name?: string;
  session_id?: string;
  source?: string;
  reason?: string;
}

function notesFor({
  hook_event_name: event,
  session_id: conversation = '',
  source = '',
  reason = '',
}: Payload): Record<string, string> {
  if (event === 'SessionEnd') return { end: reason };
  if (event !== 'SessionStart') return {};
  return { conversation, source, end: '', background: process.env.CLAUDE_JOB_DIR ? 'yes' : '' };
}

/** Registers the agent if nobody has, and labels its session. No hook ends a session. */
export async function claudeHook({ input }: HookInput): Promise<undefined> {
  const text = await input();
  const payload = attempt(() => JSON.parse(text) as Payload | null) ?? {};
  await joinSession({ kind: 'claude', pid: Number(process.env.CLAUDE_PID), notes: notesFor(payload) });
  return undefined;
}
