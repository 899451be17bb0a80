import { join } from 'node:path';
import { ask } from '../client/connect.js';
import type { EnvChanges } from '../client/messages/sessions.js';
import { readText } from '../platform/files.js';
import { berthPaths, currentDirectory, workspaceOf } from '../platform/paths.js';
import { lineage, processes } from '../platform/processes.js';
import { newSessionId } from '../platform/tag.js';
import { type JoinOptions, joinLater, joinSession, ownEnvironment } from '../sessions/joining/join.js';
import { askForNote } from '../sessions/telling/ask-note.js';
import { sessionVariables } from '../sessions/variables.js';
import { BerthError, errorCode, errorMessage } from '../text/errors.js';
import type { Hook } from './adapter.js';

const ENVIRONMENT_TIMEOUT_MS = 12_000;

function describeLateJoin(error: unknown): string {
  return `this session is not supervised yet, because ${errorMessage(error)} It joins once a supervisor answers.`;
}

/**
 * `berth hook AGENT PID`, for a plugin inside the agent, and `berth hook AGENT note SESSION CONVERSATION`. Installed
 * plugins read the replies, so only add to them.
 */
export function pluginHook(kind: string): Hook {
  return async ({ args }): Promise<string> => {
    if (args[0] === 'note')
      return JSON.stringify({ note: await askForNote({ id: args[1] ?? '', conversation: args[2] }) });
    const pid = Number(args[0]);
    // The reply holds values from the environment, which are for the agent's memory alone.
    if (!pid || process.stdout.isTTY) {
      throw new BerthError('usage', `this hook is for Berth's ${kind} plugin. Run \`berth setup ${kind}\`.`);
    }
    const applicant = { kind, pid, id: newSessionId() };
    try {
      const { id, launched, notices } = await joinSession(applicant);
      if (launched) return JSON.stringify({ joined: true });
      const [env, cwd] = [ownEnvironment(), currentDirectory()];
      const place = { kind, cwd, workspace: workspaceOf(cwd), env };
      const login = await ask('session.environment', place, { timeoutMs: ENVIRONMENT_TIMEOUT_MS }).catch(
        (error: unknown): EnvChanges => {
          return {
            set: {},
            unset: [],
            notices: [`running without the login environment, because ${errorMessage(error)}`],
          };
        },
      );
      const set = { ...login.set, ...sessionVariables({ ...env, ...login.set }, id) };
      const unset = [...login.unset, 'BERTH_CALL'];
      return JSON.stringify({ joined: true, set, unset, notices: [...notices, ...login.notices] });
    } catch (error) {
      const message = errorMessage(error);
      if (errorCode(error) === 'refused') return JSON.stringify({ refused: message, notices: [message] });
      if (!joinLater(applicant, error))
        return JSON.stringify({ notices: [`this session is not supervised, because ${message}`] });
      // The plugin asks only once, so it gets the wrapper now. That passes commands on until the session has joined.
      const indexed = /^\w{7}$/m.exec(readText(join(berthPaths().state, 'agents', String(pid))) ?? '')?.[0];
      const set = sessionVariables(ownEnvironment(), indexed ?? applicant.id);
      return JSON.stringify({ joined: true, set, unset: ['BERTH_CALL'], notices: [describeLateJoin(error)] });
    }
  };
}

/** The nearest process above this hook that is not a shell, which is the one that ran it. */
export function hookParent(): { pid: number; name: string; argv: string[] } | undefined {
  const found = lineage(process.ppid).find(({ name }) => !/^(ba|da|z|k|fi|t?c)?sh$/.test(name));
  return found && { pid: found.pid, name: found.name, argv: processes.argv(found.pid) };
}

/**
 * Registers an agent from its start hook. The reply is in the form that Codex and Gemini CLI share: lines for the user,
 * and the note for the model, if `noteFor` gives one for the session.
 */
export async function adoptFromHook(
  applicant: Pick<JoinOptions, 'kind' | 'pid' | 'notes'>,
  without: string,
  noteFor: (session: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  try {
    const { id, created, notices } = await joinSession(applicant);
    const lines = created
      ? [...notices, `started without its launcher, so ${without}. Use \`berth run ${applicant.kind}\`.`]
      : [];
    const note = await noteFor(id);
    return created || note ? tellUser(lines, note) : undefined;
  } catch (error) {
    if (!joinLater(applicant, error)) throw error;
    // The launcher has told the user already.
    return errorCode(error) === 'joining' ? undefined : tellUser([describeLateJoin(error)]);
  }
}

export function tellUser(notices: string[], noteForModel?: string): string {
  return JSON.stringify({
    systemMessage: notices.map((notice) => `berth: ${notice}`).join('\n') || undefined,
    hookSpecificOutput: noteForModel && { hookEventName: 'SessionStart', additionalContext: noteForModel },
  });
}
