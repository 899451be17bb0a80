import { AGENT_NAMES, adapterNamed, requireAdapter } from '../../agents/index.js';
import type { EnvReport } from '../../base/protocol/messages/env-report.js';
import type { EnvQuery } from '../../base/protocol/messages/session-requests.js';
import type { Purpose } from '../../env/environments.js';
import { policyOf } from '../../env/merge/policy.js';
import type { EnvRequest } from '../../env/request.js';
import { findOwner } from '../../sessions/lookup.js';
import { probeRefusal } from '../sandboxed.js';
import { envScope } from '../session-environment.js';
import { refreshSessions } from '../session-refresh.js';
import type { Caller, Context, Service } from './service.js';

/** The environment for callers that are not launching a session: `berth env` and the library. */
export function envService(context: Context): Service<'env.get' | 'env.report' | 'env.refresh'> {
  const { environments, sessions, config } = context;
  /** Refreshes take turns, so that an older answer never replaces a newer one. */
  let lastRefresh: Promise<unknown> = Promise.resolve();

  /** A caller inside a session is held to that session's policy, as a nested agent would be. */
  function requestOf({ agent: named, isOwn, ...query }: EnvQuery, caller: Caller): EnvRequest {
    if (named !== undefined && !config().agents.has(named)) requireAdapter(named);
    const refusal = probeRefusal(caller);
    if (refusal) throw refusal;
    const record = findOwner(sessions, caller.pid)?.session.record;
    const agent = adapterNamed(named ?? record?.kind ?? '').name;
    return {
      ...query,
      ...envScope(config(), agent, query.workspace),
      noEnv: false,
      pid: isOwn ? caller.pid : undefined,
      parent: record?.env,
    };
  }

  async function report(query: EnvQuery, caller: Caller, purpose: Purpose): Promise<EnvReport> {
    const request = requestOf(query, caller);
    const { report } = await environments.inspect(request, purpose);
    const absent = report.variables.filter(({ rule, source }) => rule === 'filled' || (rule === 'withheld' && !source));
    const withheld = (query.agent ? [query.agent] : AGENT_NAMES).flatMap((agent) => {
      const policy = policyOf({ ...request, ...envScope(config(), agent, query.workspace) });
      return absent.filter(({ name }) => policy.refusal(name) === 'withheld').map(({ name }) => ({ name, agent }));
    });
    return { ...report, withheld, notices: [...config().problems, ...report.notices] };
  }

  return {
    operations: {
      'env.get': async (query, caller) => {
        const { set, unset, report } = await environments.inspect(requestOf(query, caller), 'use');
        return { set, unset, notices: [...config().problems, ...report.notices] };
      },
      'env.report': (query, caller) => report(query, caller, 'report'),
      'env.refresh': async (query, caller) => {
        environments.forget();
        const found = await report(query, caller, 'refresh');
        if (found.status === 'failed' || found.status === 'skipped') return found;
        const refreshing = lastRefresh.then(() => refreshSessions(context, query.take));
        lastRefresh = refreshing.catch(() => {});
        return { ...found, sessions: await refreshing };
      },
    },
    close: (): void => environments.close(),
  };
}
