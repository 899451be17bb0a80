import { type Config, settingsFor } from '../base/config/parse.js';
import type { Place } from '../base/protocol/messages/session-requests.js';
import type { EnvRequest, EnvResult } from '../env/request.js';
import { findOwner } from '../sessions/lookup.js';
import type { Session } from '../sessions/session.js';
import { profileOf } from './context.js';
import { probeRefusal } from './sandboxed.js';
import type { Caller, Context } from './services/service.js';

/** The part of a request that the agent and the config decide. */
export function envScope(
  config: Config,
  agent: string,
  workspace: string,
): Pick<EnvRequest, 'agent' | 'withheld' | 'settings'> {
  return { agent, withheld: profileOf(agent).withheld, settings: settingsFor(config, agent, workspace).env };
}

/** The changes that give a session its environment. `parent` is the session that it is nested in. */
export async function resolveEnvironment(
  { config, sessions, environments }: Context,
  { kind, cwd, workspace, env }: Place,
  caller: Caller,
  parent: Session | undefined,
  { noEnv, without }: { noEnv: boolean; without: string[] } = { noEnv: false, without: [] },
): Promise<EnvResult> {
  const refusal = noEnv ? undefined : probeRefusal(caller);
  // A hook speaks for its agent, so the ancestry that counts is that of the session's first process.
  const own = findOwner(sessions, caller.pid)?.session.record;
  const pid = (own?.launcher ?? own?.agent ?? caller).pid;
  const request = {
    pid,
    env,
    cwd,
    workspace,
    without,
    parent: parent?.record.env,
    ...envScope(config(), kind, workspace),
  };
  const result = await environments.resolve({ ...request, noEnv: noEnv || !!refusal });
  return refusal ? { ...result, notices: [...result.notices, refusal.message] } : result;
}
