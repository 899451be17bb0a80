// How an agent that Berth did not launch joins, from its start hook or its plugin.
import { join } from 'node:path';
import type { EnvChanges } from '../base/protocol/messages/sessions.js';
import { parseJson } from '../base/text/json.js';
import { askForNote } from '../client/ask-note.js';
import { type JoinOptions, joinLater, joinSession } from '../client/join.js';
import { sessionVariables } from '../client/variables.js';
import { installShim, type Shim } from '../system/call-helper.js';
import { BerthError, errorCode, errorMessage } from '../system/errors.js';
import { readText } from '../system/files.js';
import { berthPaths, workspaceOf } from '../system/paths.js';
import { lineage, processes } from '../system/processes.js';
import { newSessionId } from '../system/tag.js';
import type { Hook, HookCall } from './adapter.js';

const NOTE_TIMEOUT_MS = 3000;
const ENVIRONMENT_TIMEOUT_MS = 12_000;

function describeLateJoin(error: unknown): string {
  return `this session is not supervised yet, because ${errorMessage(error)} It joins once a supervisor answers.`;
}

function withoutLoginEnvironment(error: unknown): EnvChanges {
  return { set: {}, unset: [], notices: [`running without the login environment, because ${errorMessage(error)}`] };
}

/** The note for the model in this conversation, if there is one. */
export async function noteFor(call: HookCall, id: string, conversation?: string): Promise<string | undefined> {
  if (!call.isInSupervisor) return askForNote({ id, conversation });
  return (await call.ask('session.note', { id, conversation }, NOTE_TIMEOUT_MS).catch(() => null)) ?? undefined;
}

/**
 * `berth hook AGENT PID`, for a plugin inside the agent, and `berth hook AGENT note SESSION CONVERSATION`. Installed
 * plugins read the replies, so only add to them.
 */
export function pluginHook(kind: string, shims: readonly Shim[] = []): Hook {
  return async (call): Promise<string> => {
    const { args, env, cwd } = call;
    if (args[0] === 'note') return JSON.stringify({ note: await noteFor(call, args[1] ?? '', args[2]) });
    const pid = Number(args[0]);
    // The reply holds values from the environment, which are for the agent's memory alone.
    if (!pid || (!call.isInSupervisor && process.stdout.isTTY)) {
      throw new BerthError('usage', `this hook is for Berth's ${kind} plugin. Run \`berth setup ${kind}\`.`);
    }
    for (const shim of shims) installShim(shim);
    const applicant = { kind, pid, id: newSessionId() };
    try {
      const { id, launched, notices } = await joinSession(call, applicant);
      if (launched) return JSON.stringify({ joined: true });
      const place = { kind, cwd, workspace: workspaceOf(cwd), env };
      const login = await call.ask('session.environment', place, ENVIRONMENT_TIMEOUT_MS).catch(withoutLoginEnvironment);
      const set = { ...login.set, ...sessionVariables({ ...env, ...login.set }, id) };
      const unset = [...login.unset, 'BERTH_CALL'];
      return JSON.stringify({ joined: true, set, unset, notices: [...notices, ...login.notices] });
    } catch (error) {
      const message = errorMessage(error);
      if (errorCode(error) === 'refused') return JSON.stringify({ refused: message, notices: [message] });
      if (!joinLater(call, applicant, error))
        return JSON.stringify({ notices: [`this session is not supervised, because ${message}`] });
      // The plugin asks only once, so it gets the wrapper now. That passes commands on until the session has joined.
      const indexed = /^\w{7}$/m.exec(readText(join(berthPaths().state, 'agents', String(pid))) ?? '')?.[0];
      const set = sessionVariables(env, indexed ?? applicant.id);
      return JSON.stringify({ joined: true, set, unset: ['BERTH_CALL'], notices: [describeLateJoin(error)] });
    }
  };
}

/** The nearest process above this hook that is neither a shell nor the helper, which is the one that ran it. */
export function hookParent({ pid }: HookCall): { pid: number; name: string; argv: string[] } | undefined {
  const found = lineage(pid)
    .slice(1)
    .find(({ name }) => !/^((ba|da|z|k|fi|t?c)?sh|berth-(call|hook))$/.test(name));
  return found && { pid: found.pid, name: found.name, argv: processes.argv(found.pid) };
}

/**
 * Registers an agent from its start hook. The reply is in the form that those agents share: lines for the user,
 * and the note for the model, if `noteOf` gives one for the session.
 */
export async function adoptFromHook(
  call: HookCall,
  applicant: JoinOptions,
  noteOf: (session: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  try {
    const { id, created, notices } = await joinSession(call, { ...applicant, stopIfRefused: true });
    const advice = `started without its launcher, so it has no login environment and no caps per call. Use \`berth run ${applicant.kind}\`.`;
    const note = await noteOf(id);
    return created || note ? tellUser(created ? [...notices, advice] : [], note) : undefined;
  } catch (error) {
    if (errorCode(error) === 'refused') return tellUser([errorMessage(error)]);
    if (!joinLater(call, applicant, error)) throw error;
    // The launcher has told the user already.
    return errorCode(error) === 'joining' ? undefined : tellUser([describeLateJoin(error)]);
  }
}

/** What Berth reads of the payload that Codex, Gemini CLI and Qwen Code give their start hook. */
export function readStartPayload(text: string): { conversation?: string; transcript?: string; isResume: boolean } {
  const payload = parseJson<Record<string, unknown>>(text) ?? {};
  const [conversation, transcript] = [payload.session_id, payload.transcript_path].map((value) =>
    typeof value === 'string' ? value : undefined,
  );
  return { conversation, transcript, isResume: payload.source === 'resume' };
}

/** The SessionStart hook of an agent that is known by a word of its command line. */
export function startHook(kind: string, namesAgent: (word: string) => boolean): Hook {
  return async (call): Promise<string | undefined> => {
    const agent = hookParent(call);
    if (!agent?.argv.some(namesAgent)) return undefined;
    const { conversation, transcript = '' } = readStartPayload(call.input);
    const applicant = { kind, pid: agent.pid, notes: { transcript } };
    return adoptFromHook(call, applicant, (id) => noteFor(call, id, conversation));
  };
}

export function tellUser(notices: string[], noteForModel?: string): string {
  return JSON.stringify({
    systemMessage: notices.map((notice) => `berth: ${notice}`).join('\n') || undefined,
    hookSpecificOutput: noteForModel && { hookEventName: 'SessionStart', additionalContext: noteForModel },
  });
}
