import { logEvent } from '../../log/events.js';
import { berthPaths } from '../../platform/paths.js';
import { identify, processes } from '../../platform/processes.js';
import { joinSession } from '../../sessions/joining/join.js';
import { attempt } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import type { HookInput } from '../adapter.js';
import { afterFailure, atStart, beforeCall, type Outcome } from './checkups.js';
import { readJob, wasMoved } from './jobs.js';
import { adopt, findAgent, writePointer } from './join.js';
import { configDirectory, isConversationId } from './layout.js';
import { noteAtStart, noteBeforeCall } from './note.js';

interface Payload {
  hook_event_name?: string;
  session_id?: string;
  source?: string;
  reason?: string;
  error?: string;
}

/** For reaching the supervisor and again for its answer. Claude Code kills an end hook after 1.5 s. */
const END_WAIT_MS = 400;

/** Serves every hook, and the prefix's `join`. No hook ends a session: only the agent's death does. */
export async function claudeHook({ args, input }: HookInput): Promise<string | undefined> {
  const pid = findAgent();
  if (args[0] === 'join') {
    const { problems } = await adopt(pid, 'prefix');
    record({ done: [], problems });
    if (args[1]) writePointer(args[1], pid);
    return undefined;
  }
  const text = await input();
  const payload = attempt(() => JSON.parse(text) as Payload | null) ?? {};
  const outcome = await serve(payload, pid);
  if (!outcome) return undefined;
  record(outcome);
  const { problems, forModel: additionalContext, watchPaths } = outcome;
  const systemMessage = problems.map((problem) => `berth: ${printable(problem)}`).join('\n') || undefined;
  const specific = { hookEventName: payload.hook_event_name, additionalContext, watchPaths };
  return JSON.stringify({ systemMessage, hookSpecificOutput: additionalContext || watchPaths ? specific : undefined });
}

async function serve(payload: Payload, pid: number): Promise<Outcome | undefined> {
  const { hook_event_name: event, session_id: conversation } = payload;
  if (!isConversationId(conversation)) return { done: [], problems: (await adopt(pid, 'hook')).problems };
  if (event === 'PreToolUse') return { ...beforeCall(conversation), forModel: await noteBeforeCall(conversation, pid) };
  if (event === 'PostToolUseFailure') return afterFailure(conversation, String(payload.error));
  if (event === 'SessionStart') return start(conversation, String(payload.source ?? ''), pid);
  if (event === 'SessionEnd') await end(conversation, String(payload.reason ?? ''), pid);
  return undefined;
}

async function start(conversation: string, source: string, pid: number): Promise<Outcome> {
  // This comes first, because other hooks are about to write in the directory.
  const outcome = atStart(
    conversation,
    attempt(() => identify(pid)),
  );
  const job = process.env.CLAUDE_JOB_DIR;
  const movedFrom = job && readJob(job).movedFromSessionId;
  const notes = { conversation, source, end: '', config: configDirectory(), background: job ? 'yes' : '' };
  const { problems, settled, session } = await adopt(pid, 'hook', {
    ...notes,
    ...(isConversationId(movedFrom) && { movedFrom }),
  });
  if (settled) attempt(() => writePointer(`${conversation}.${pid}`, pid));
  const forModel = await noteAtStart(conversation, session);
  return { ...outcome, forModel, problems: [...outcome.problems, ...problems] };
}

async function end(conversation: string, reason: string, pid: number): Promise<void> {
  const since = processes.startedAt(identify(pid)?.start ?? 0);
  const notes = { end: reason, ...(wasMoved(configDirectory(), conversation, since) && { moved: conversation }) };
  await joinSession({ kind: 'claude', pid, notes, timeoutMs: END_WAIT_MS }).catch(() => undefined);
}

function record({ done, problems }: Outcome): void {
  const { state } = berthPaths();
  for (const message of done) logEvent(state, { event: 'repaired', message });
  for (const message of problems) logEvent(state, { event: 'problem', message });
}
