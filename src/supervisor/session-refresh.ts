// Takes `berth env refresh` to the sessions that are running.
import { withoutSession } from '../agents/session-variables.js';
import { settingsFor } from '../base/config/parse.js';
import type { RefreshedSession } from '../base/protocol/messages/env-report.js';
import { isPath } from '../env/names.js';
import { renew, type StartingPoint } from '../env/renewal.js';
import { storeRefreshed } from '../sessions/environment-file.js';
import { hasAgent } from '../sessions/life/states.js';
import type { Session } from '../sessions/session.js';
import { bestEffort, errorCode, MISSING } from '../system/errors.js';
import { helperWrapsCalls } from '../system/host.js';
import { processes } from '../system/processes.js';
import type { Context } from './services/service.js';

const startingPoints = new WeakMap<Session, StartingPoint>();

/** Notes what a session started with. From then on a refresh reaches it. */
export function rememberStart(
  { sessions }: Context,
  session: Session,
  start: Omit<StartingPoint, 'unknown'>,
  without: readonly string[],
): void {
  startingPoints.set(session, { ...start, unknown: [] });
  sessions.store.updateSoon(session, { envTerms: { without, taken: [] } });
}

/** After a restart of the supervisor, the agent's own variables stand in for those of its launch. */
function recoverStart({ paths }: Context, { record }: Session): StartingPoint | undefined {
  const given = withoutSession(processes.environment(record.agent.pid), paths.state);
  if (Object.keys(given).length === 0) return undefined;
  const imported = (record.env?.imported ?? []).filter((name) => !isPath(name));
  const launch = Object.fromEntries(Object.entries(given).filter(([name]) => !imported.includes(name)));
  // An agent that Berth did not launch got its imports later, so the system does not show them.
  return { launch, given, unknown: record.launcher ? [] : imported };
}

async function refreshSession(context: Context, session: Session, take: readonly string[]): Promise<RefreshedSession> {
  const { store } = context.sessions;
  const { record, profile } = session;
  const { id, kind: agent, cwd, workspace, envTerms } = record;
  const unchanged = { id, agent, workspace, changed: [], removed: [], differing: [], filtered: [] };
  const start = helperWrapsCalls && envTerms && (startingPoints.get(session) ?? recoverStart(context, session));
  if (!start) return { ...unchanged, status: 'skipped' };

  // A name that is taken replaces a launch's value. It must not add what a policy keeps from this session.
  const taken = [...new Set([...envTerms.taken, ...take.filter((name) => Object.hasOwn(start.launch, name))])];
  const settings = settingsFor(context.config(), agent, workspace).env;
  const launch = { argv: processes.argv(record.agent.pid), env: start.given, cwd };
  const renewal = await renew(context.environments, {
    start,
    cwd,
    workspace,
    agent,
    pid: (record.launcher ?? record.agent).pid,
    settings: { ...settings, names: [...settings.names, ...taken] },
    withheld: profile.withheld,
    without: [...envTerms.without],
    noEnv: false,
    parent: store.parentOf(session)?.record.env,
    earlier: record.env,
    isFiltered: bestEffort(MISSING, () => profile.filtersVariables?.(launch) ?? false) ?? true,
    pathCopies: profile.pathCopies ?? [],
  });
  if (!renewal || !store.has(id)) return { ...unchanged, status: 'failed' };
  const { statements, record: env, ...names } = renewal;
  // The names go on record first, so that a nested agent's policy covers them as soon as a call has them.
  store.update(session, { env, envTerms: { ...envTerms, taken } });
  try {
    await storeRefreshed(store.ledger.directory(id), statements, record.agent.pid);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return { ...unchanged, status: 'failed' };
  }
  return { ...unchanged, ...names, status: 'refreshed' };
}

/** `take` has the names for which the shell's value is to replace a launch's own. */
export function refreshSessions(context: Context, take: readonly string[]): Promise<RefreshedSession[]> {
  const { store } = context.sessions;
  // A nested session may have only what its parent has, so it waits for that one.
  const refreshFamily = async (session: Session): Promise<RefreshedSession[]> => [
    ...(hasAgent(session.record.state) ? [await refreshSession(context, session, take)] : []),
    ...(await refreshAll(store.childrenOf(session))),
  ];
  const refreshAll = async (some: Session[]): Promise<RefreshedSession[]> =>
    (await Promise.all(some.map(refreshFamily))).flat();
  return refreshAll(store.all.filter((session) => !store.parentOf(session)));
}
