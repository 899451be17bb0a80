import { settingsFor } from '../../base/config/parse.js';
import { trace } from '../../base/log/trace.js';
import type { EnvChanges, Joined, Opened, Report } from '../../base/protocol/messages/sessions.js';
import { joinerOf } from '../../client/late-join.js';
import { reportAdopted } from '../../daemons/brokers/foreign/adopt.js';
import { closingLine } from '../../daemons/kept/closing-line.js';
import { saveClosingLine, takeClosingLines } from '../../daemons/kept/saved-closing-lines.js';
import { sessionOwner } from '../../engine/owner.js';
import { withChanges } from '../../env/renewal.js';
import { admit, admitStarted, sessionOfAgent } from '../../sessions/admission/admit.js';
import { findNesting } from '../../sessions/admission/nesting.js';
import type { Applicant } from '../../sessions/admission/new-record.js';
import { indexAgent } from '../../sessions/calls/wrapper-files.js';
import { startAgent } from '../../sessions/life/advance.js';
import { findOwner } from '../../sessions/lookup.js';
import type { Session } from '../../sessions/session.js';
import { BerthError, errorCode, errorMessage } from '../../system/errors.js';
import { identify, isAlive, lineage, processes, sameProcess } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import { probeRefusal } from '../sandboxed.js';
import { resolveEnvironment } from '../session-environment.js';
import type { SessionPorts } from '../session-ports.js';
import { rememberStart } from '../session-refresh.js';
import type { ContainerService } from './container.js';
import type { Caller, Context, Service } from './service.js';

const REPORTS_REMEMBERED = 256;

type LaunchOperation = `session.${'open' | 'open-late' | 'started' | 'finish' | 'join' | 'environment'}`;

/** The operations by which a session begins and ends: those of `berth run`, and those of an agent's hooks. */
export function launchService(
  context: Context,
  containers: ContainerService,
  ports: SessionPorts,
): Service<LaunchOperation> {
  const { engine, sessions, pool, config, paths } = context;
  const { store, containment } = sessions;
  const reports = new Map<string, Report>();
  const waiting = new Map<string, (() => void)[]>();

  /** Completes the report of a session that is over, and hands it to whoever waits for it. */
  function onSessionChange(session: Session): void {
    const { id, state, kept } = session.record;
    if (state === 'running' || state === 'stopping') return;
    const spared = kept.filter((one) => one.why && isAlive(one));
    session.report.spared = spared.map(({ pid }) => ({ pid, name: processes.stat(pid)?.name ?? '' }));
    reportAdopted(pool, session.report);
    if (state === 'handing-over')
      session.report.notices.push('its running tasks were spared for the session that carries on. See `berth ps`.');
    const { launcher, workspace, onRequest } = session.record;
    const saveForNextSession = (): void => {
      const line = state === 'ended' && !launcher && !onRequest ? closingLine(session.report) : undefined;
      if (line) saveClosingLine(paths.state, workspace, line);
    };
    const closing = containers.closing(id);
    if (closing) void closing.then(saveForNextSession);
    else saveForNextSession();
    reports.set(id, session.report);
    if (reports.size > REPORTS_REMEMBERED) reports.delete(reports.keys().next().value ?? '');
    for (const resolve of waiting.get(id) ?? []) resolve();
    waiting.delete(id);
  }

  function requireOwnRealm(realm: string, pid: number): Identity {
    const identity = realm === store.ledger.realm ? identify(pid) : undefined;
    if (identity) return identity;
    throw new BerthError(
      'foreign',
      'the supervisor runs in another pid namespace. Set BERTH_HOME to give this one its own.',
    );
  }

  function describeSession({ record }: Session, created: boolean, notices: string[]): Joined {
    const anchors = created ? containment.anchors(record) : [];
    return {
      id: record.id,
      created,
      launched: !!record.launcher,
      directory: store.ledger.directory(record.id),
      port: record.ports?.first,
      anchors,
      notices,
    };
  }

  /** The last part of the result is the variables that carry the session's port. */
  async function create(
    applicant: Omit<Applicant, 'settings'>,
    without: string[] = [],
  ): Promise<[Session, Joined, EnvChanges['set']]> {
    const current = config();
    const settings = settingsFor(current, applicant.kind, applicant.workspace);
    const { session, notices } = await admit(sessions, { ...applicant, settings, configStamp: current.stamp });
    const port = ports.grant(session, applicant.commandLine.env ?? applicant.env, without);
    return [
      session,
      describeSession(session, true, [
        ...current.problems,
        ...context.selfTest.takeNotices(),
        ...notices,
        ...port.notices,
      ]),
      port.set,
    ];
  }

  /** Its own hooks could start the next agent, and that one the next. So it ends with all that it has started. */
  async function stopRefused(applicant: Omit<Applicant, 'settings'>, refusal: string): Promise<void> {
    const [session] = await create({ ...applicant, isRefused: true });
    store.parentOf(session)?.calls.leaveLine(`berth: ${refusal}`);
    store.apply(session, 'stop', { kind: 'too-deeply-nested' }, { onRequest: true });
    engine.wake(0);
  }

  /** Nobody reads what a nested agent is told, or a caller that has given up waiting. */
  function closingLinesFor({ record }: Session, caller: Caller): string[] {
    return record.parent || !caller.connected() ? [] : takeClosingLines(paths.state, record.workspace);
  }

  function launchedBy(id: string, pid: number): Session | undefined {
    // A supervisor that lost its directory may have only just written the record.
    if (!store.has(id) && !reports.has(id)) store.recover();
    const session = store.get(id);
    return sameProcess(session?.record.launcher, identify(pid)) ? session : undefined;
  }

  function isAwaitingLeftovers({ record: { id } }: Session): boolean {
    return engine.enforcer.isStopping(sessionOwner(id)) && engine.census.latest.judgement.membersOf(id).length > 0;
  }

  function logLateJoin({ record }: Session): void {
    const message = `session ${record.id} started without the supervisor and has now joined it, so it has caps and clean-up from here on`;
    sessions.log({ event: 'joined-late', session: record.id, message });
  }

  /** A hook can overtake the late join of its launcher, which may have started the agent through one other process. */
  function requireStarterJoined(agent: Identity): void {
    const starters = lineage(agent.pid).slice(1, 3);
    if (!starters.some((starter) => joinerOf(paths, starter))) return;
    throw new BerthError('joining', 'what started this agent has yet to reach the supervisor. It keeps trying.');
  }

  return {
    operations: {
      'session.open': async ({ argv, noEnv, without, realm, ...place }, caller): Promise<Opened> => {
        const launcher = requireOwnRealm(realm, caller.pid);
        const parent = findNesting(sessions, caller.pid)?.parent;
        const { set, unset, record, notices, answered } = await resolveEnvironment(context, place, caller, parent, {
          noEnv,
          without,
        });
        // A launcher that gave up waiting has started its agent, and will join late.
        if (!caller.connected()) throw new BerthError('disconnected', 'the caller has gone.');
        const commandLine = { argv, env: { ...place.env, ...set }, cwd: place.cwd };
        const [session, joined, portVariables] = await create(
          {
            ...place,
            process: launcher,
            role: 'launcher',
            commandLine,
            imported: record,
          },
          without,
        );
        session.launcherLine = caller;
        const launch = { ...place.env, ...portVariables };
        if (!noEnv && !probeRefusal(caller))
          rememberStart(context, session, { launch, given: withChanges(launch, { set, unset }) }, without);
        return {
          ...joined,
          set: { ...set, ...portVariables },
          unset,
          answered,
          tracksContainers: settingsFor(config(), place.kind, place.workspace).containers.track,
          notices: [...closingLinesFor(session, caller), ...joined.notices, ...notices],
        };
      },

      'session.open-late': async ({ argv, realm, agent, ...place }, caller): Promise<Joined> => {
        const launcher = requireOwnRealm(realm, caller.pid);
        // The supervisor may have served the first request after all, or died before it answered this one.
        const recorded = launchedBy(place.id, caller.pid);
        if (!recorded && store.has(place.id))
          throw new BerthError('invalid', 'another session has this id. Start the agent again.');
        const commandLine = { argv, env: place.env, cwd: place.cwd };
        const [session, joined] = recorded
          ? [recorded, describeSession(recorded, false, [])]
          : await create({ ...place, process: launcher, role: 'launcher', started: agent, commandLine }, place.without);
        startAgent(sessions, session, agent);
        if (recorded) await admitStarted(sessions, recorded, agent, place.ownCgroups);
        logLateJoin(session);
        return joined;
      },

      'session.started': ({ id, agent }, caller): boolean => {
        const session = launchedBy(id, caller.pid);
        if (session) startAgent(sessions, session, agent);
        return !!session;
      },

      'session.finish': async ({ id, ...exit }, caller): Promise<Report | null> => {
        context.recorder.noteExit(id, exit);
        const session = launchedBy(id, caller.pid);
        if (session) session.isLaunching = false;
        // The command could not be started, so the launcher stands in for no agent.
        if (session?.record.state === 'starting') store.apply(session, 'agent-ended', { kind: 'agent-never-started' });
        // A stop that has sent its signals gains nothing from a pass, and many sessions may end at once.
        if (session && !isAwaitingLeftovers(session)) engine.passNow();
        // The real agent's end first hands the session back to its starter, which has ended too.
        if (session?.record.state === 'running' && !isAlive(session.record.agent)) engine.passNow();
        if (session?.record.state === 'stopping') {
          await new Promise<void>((resolve) => waiting.set(id, [...(waiting.get(id) ?? []), resolve]));
        }
        await containers.closing(id);
        return reports.get(id) ?? null;
      },

      'session.join': async ({ pid, notes, realm, stopIfRefused, ...place }, caller): Promise<Joined> => {
        const agent = requireOwnRealm(realm, pid);
        const late = sameProcess(joinerOf(paths, agent), identify(caller.pid));
        if (!late && !lineage(caller.pid).some((ancestor) => sameProcess(ancestor, agent))) {
          throw new BerthError(
            'invalid',
            `process ${pid} did not start this hook, so it was not registered. Run the hook from the agent.`,
          );
        }
        let session = sessionOfAgent(sessions, pid);
        if (session) ports.followAgent(session);
        let joined = session && describeSession(session, false, []);
        trace(session ? 'join an existing session' : 'join a new session', { agent: pid, late });
        if (!session || !joined) {
          requireStarterJoined(agent);
          const commandLine = { argv: processes.argv(pid), env: place.env, cwd: place.cwd, isRunning: true };
          const applicant = {
            ...place,
            process: agent,
            role: 'agent' as const,
            caller: caller.pid,
            commandLine,
            flags: {},
          };
          [session, joined] = await create(applicant).catch(async (error: unknown) => {
            if (errorCode(error) !== 'refused') throw error;
            if (stopIfRefused) await stopRefused(applicant, errorMessage(error));
            // Nothing can keep a running agent from starting, so its shims refuse its commands.
            indexAgent(paths.state, pid, `refused: ${errorMessage(error)}`);
            throw error;
          });
          if (joinerOf(paths, agent)) logLateJoin(session);
          if (!late) joined.notices.unshift(...closingLinesFor(session, caller));
        }
        store.updateSoon(session, { notes: { ...session.record.notes, ...notes } });
        indexAgent(paths.state, pid, session.record.id);
        return joined;
      },

      'session.environment': async (place, caller): Promise<EnvChanges> => {
        const session = findOwner(sessions, caller.pid)?.session;
        const parent = session && store.parentOf(session);
        const { set, unset, record, notices } = await resolveEnvironment(context, place, caller, parent);
        if (session && !session.record.launcher) store.update(session, { env: record });
        const port = session && ports.grant(session, { ...place.env, ...set });
        const launch = { ...place.env, ...port?.set };
        if (session && !session.record.launcher && !probeRefusal(caller))
          rememberStart(context, session, { launch, given: withChanges(launch, { set, unset }) }, []);
        return { set: { ...set, ...port?.set }, unset, notices: [...notices, ...(port?.notices ?? [])] };
      },
    },
    onSessionChange,
    restore: (): void => ports.restore(),
  };
}
