import { settingsFor } from '../base/config/parse.js';
import type { Place } from '../base/protocol/messages/session-requests.js';
import type { EnvResult } from '../env/request.js';
import { findOwner } from '../sessions/lookup.js';
import type { Session } from '../sessions/session.js';
import { profileOf } from './context.js';
import { probeRefusal } from './sandboxed.js';
import type { Caller, Context } from './service.js';

/** The changes that give a session its environment. `parent` is the session that it is nested in. */
export async function resolveEnvironment(
  { config, sessions, environments }: Context,
  { kind, cwd, workspace, env }: Place,
  caller: Caller,
  parent: Session | undefined,
  { noEnv, without }: { noEnv: boolean; without: string[] } = { noEnv: false, without: [] },
): Promise<EnvResult> {
  const settings = settingsFor(config(), kind, workspace).env;
  const withheld = [...profileOf(kind).withheld];
  const refusal = noEnv ? undefined : probeRefusal(caller);
  // A hook speaks for its agent, so the ancestry that counts is that of the session's first process.
  const own = findOwner(sessions, caller.pid)?.session.record;
  const pid = (own?.launcher ?? own?.agent ?? caller).pid;
  const request = { pid, env, cwd, workspace, agent: kind, withheld, settings, without, parent: parent?.record.env };
  const result = await environments.resolve({ ...request, noEnv: noEnv || !!refusal });
  return refusal ? { ...result, notices: [...result.notices, refusal.message] } : result;
}
