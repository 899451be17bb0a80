import { join } from 'node:path';
import { logEvent } from '../../base/log/events.js';
import { UNWRITABLE } from '../../base/store/files.js';
import { parseJson } from '../../base/text/json.js';
import { joinSession } from '../../client/join.js';
import { bestEffort, MISSING } from '../../system/errors.js';
import { berthPaths } from '../../system/paths.js';
import { printable } from '../../system/printable.js';
import { identify, processes } from '../../system/processes.js';
import type { HookCall } from '../adapter.js';
import {
  afterFailure,
  atStart,
  beforeTurn,
  checkGrowth,
  collectAtStart,
  followWatch,
  type Outcome,
  shellOf,
} from './checkups.js';
import { readJob, wasMoved } from './handover.js';
import { adopt, findAgent, noteJoined } from './join.js';
import { configDirectory, isConversationId, sessionsRoot } from './layout.js';
import { noteAtStart, noteBeforeTurn } from './note.js';

interface Payload {
  hook_event_name?: string;
  session_id?: string;
  source?: string;
  reason?: string;
  error?: string;
}

/** For reaching the supervisor and again for its answer. Claude Code kills an end hook after 1.5 s. */
const END_WAIT_MS = 400;

/** Serves every hook, and the shell's `join`. No hook ends a session: only the agent's death does. */
export async function claudeHook(call: HookCall): Promise<string | undefined> {
  const [mode, key = ''] = call.args;
  // Claude Code drops its copy of the env files when an async start hook ends, whatever the hook did.
  if (mode === 'reload') return undefined;
  if (mode === 'join') {
    record({ done: [], problems: (await adopt(call, findAgent(call), 'call')).problems });
    noteJoined(key, call.env);
    return undefined;
  }
  const payload = parseJson<Payload>(call.input) ?? {};
  const { hook_event_name: event, session_id: conversation } = payload;
  const isKnown = isConversationId(conversation);
  if (isKnown && (event === 'FileChanged' || event === 'CwdChanged')) {
    // Other hooks write their env files at these events, also where no call is wrapped.
    afterCall({ config: configDirectory(call.env), conversation, shell: shellOf(call) });
    return followWatch(call, conversation, event);
  }
  const outcome: Outcome | undefined = isKnown
    ? await serve(call, payload, conversation)
    : { done: [], problems: (await adopt(call, findAgent(call), 'hook')).problems };
  if (!outcome) return undefined;
  record(outcome);
  const { problems, forModel: additionalContext, watchPaths } = outcome;
  const systemMessage = problems.map((problem) => `berth: ${printable(problem)}`).join('\n') || undefined;
  const specific = { hookEventName: event, additionalContext, watchPaths };
  return JSON.stringify({ systemMessage, hookSpecificOutput: additionalContext || watchPaths ? specific : undefined });
}

async function serve(call: HookCall, payload: Payload, conversation: string): Promise<Outcome | undefined> {
  switch (payload.hook_event_name) {
    case 'PostToolUseFailure':
      return afterFailure(call, conversation, String(payload.error));
    case 'SessionStart':
      return start(call, conversation, String(payload.source ?? ''));
    case 'SessionEnd':
      return end(call, conversation, String(payload.reason ?? ''));
    default: {
      const checkup = beforeTurn(call, conversation);
      const forModel = await noteBeforeTurn(call, conversation, findAgent(call));
      return forModel ? { done: [], problems: [], ...checkup, forModel } : checkup;
    }
  }
}

async function start(call: HookCall, conversation: string, source: string): Promise<Outcome> {
  const pid = findAgent(call);
  // This comes first, because other hooks are about to write in the directory.
  const outcome = atStart(
    call,
    conversation,
    bestEffort(MISSING, () => identify(pid)),
  );
  const [job, config] = [call.env.CLAUDE_JOB_DIR, configDirectory(call.env)];
  const movedFrom = job && readJob(job).movedFromSessionId;
  const notes = { conversation, source, end: '', config, shell: shellOf(call), background: job ? 'yes' : '' };
  const { problems, settled, session } = await adopt(call, pid, 'hook', {
    ...notes,
    ...(isConversationId(movedFrom) && { movedFrom }),
  });
  if (settled) bestEffort(UNWRITABLE, () => noteJoined(`${conversation}.${pid}`, call.env));
  const forModel = await noteAtStart(call, conversation, session);
  const collecting = collectAtStart(config, call.isInSupervisor).then((done) => record({ done, problems: [] }));
  // The supervisor outlives the hook, so there the agent need not wait for this.
  if (!call.isInSupervisor) await collecting;
  return { ...outcome, forModel, problems: [...outcome.problems, ...problems] };
}

async function end(call: HookCall, conversation: string, reason: string): Promise<undefined> {
  const pid = findAgent(call);
  const since = processes.startedAt(identify(pid)?.start ?? 0);
  const notes = {
    end: reason,
    ...(wasMoved(configDirectory(call.env), conversation, since) && { moved: conversation }),
  };
  await joinSession(call, { kind: 'claude', pid, notes }, END_WAIT_MS).catch(() => undefined);
}

/** The supervisor hears of each call's end anyway. */
export function afterCall({ config, conversation, shell }: Readonly<Record<string, string>>): void {
  if (!config || !isConversationId(conversation)) return;
  const report = checkGrowth(join(sessionsRoot(config), conversation), shell);
  if (report) record(report);
}

function record({ done, problems }: Outcome): void {
  const { state } = berthPaths();
  for (const message of done) logEvent(state, { event: 'repaired', message });
  for (const message of problems) logEvent(state, { event: 'problem', message });
}
