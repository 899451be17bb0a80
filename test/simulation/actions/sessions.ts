// How sessions begin and end, as src/supervisor/services/launch.ts and session.ts serve it.

import { AUTO } from '../../../src/base/config/memory-limit.js';
import { admit, sessionOfAgent } from '../../../src/sessions/admission/admit.js';
import type { Applicant } from '../../../src/sessions/admission/new-record.js';
import { startAgent } from '../../../src/sessions/life/advance.js';
import { isAlive } from '../../../src/system/processes.js';
import type { Driver } from '../driver.js';
import { isProvable } from '../model/evidence.js';
import type { Process } from '../model/machine.js';
import { allowStop, NEVER, sessionIn, type TrueSession, UNDECIDABLE } from '../model/truth.js';
import { FINISH_MS, hasEnded, LINGER_MS } from '../model/wants.js';
import { GRACE_MS, type World } from '../model/world.js';
import type { MachineAction, Request } from './action.js';

/** No agent starts anything sooner than this. */
const AGENT_START_MS = 20;
const LIMITS = { call_memory: AUTO, call_tasks: 1, tree_memory: AUTO, tree_tasks: 1, max_depth: 99, max_agents: 99 };

function newId(world: World): string {
  return `s${String(world.newNumber()).padStart(6, '0')}`;
}

function applicant(
  world: World,
  { pid, start, env }: Process,
  role: Applicant['role'],
  session: TrueSession,
): Applicant {
  const periods = world.lingers ? { linger: LINGER_MS, finish: FINISH_MS } : { linger: 0, finish: 0 };
  return {
    process: { pid, start },
    role,
    id: session.id,
    env,
    kind: session.agentKind,
    commandLine: { argv: [], env },
    cwd: '/',
    workspace: session.workspace,
    flags: {},
    ownCgroups: world.random.chance(0.1),
    settings: { limits: LIMITS, cleanup: { grace: GRACE_MS, ...periods, spare: [] } } as Applicant['settings'],
  };
}

/** The user's terminal, or a process of a call, or a freed one such as a multiplexer's job. */
function pickHost(world: World): Process {
  const canHost = ({ role, truth, env }: Process) =>
    role === 'plain' && (truth.kind === 'call' || (truth.kind === 'foreign' && !!env.TMUX && !!env.BERTH_SESSION));
  const isFit = (one: Process) => canHost(one) && !(world.lingers && hasEnded(world, one));
  return (world.random.chance(0.6) && world.pickProcess(isFit)) || world.shell;
}

function newSession(world: World, first: Process): TrueSession {
  const id = newId(world);
  const parent = sessionIn(first.truth);
  const session: TrueSession = {
    kind: 'session',
    id,
    label: id,
    stoppableAt: NEVER,
    owed: false,
    origin: first.truth,
    linked: !!parent && world.disk.records.has(parent.id) && isProvable(world, first),
    agentKind: world.lingers ? world.random.pick(['one', 'another', 'a third']) : 'any',
    workspace: world.lingers ? world.random.pick(['/a', '/b', '/c', '/d']) : '/',
    stoppedOnRequest: false,
    // What stays keeps its session's variables.
    hasFreed: world.lingers,
    calls: 0,
  };
  world.sessions.push(session);
  if (parent) world.note('nest', id);
  return session;
}

function becomeAgent(world: World, agent: Process, session: TrueSession, isKnown: () => boolean): void {
  const onExit = () => {
    allowStop(session, world.machine.now);
    session.owed ||= isKnown();
  };
  session.agent = Object.assign(agent, { role: 'agent', truth: session, shield: undefined, was: undefined, onExit });
  world.machine.now += AGENT_START_MS;
}

/** `berth run`. After a crash it asks again under a new id, which leaves the first record as a false start. */
async function launch(world: World, driver: Driver): Promise<void> {
  const launcher = world.fork('launch', pickHost(world), { argv: ['berth'], role: 'launcher' });
  const session = newSession(world, launcher);
  const ending = await driver.insist('open', ({ parts }) => {
    session.id = newId(world);
    session.label = session.id;
    return launcher.alive && admit(parts, applicant(world, launcher, 'launcher', session));
  });
  session.linked &&= ending === 'calm';
  session.origin = launcher.truth;
  if (!launcher.alive) return;

  const { BERTH_CALL: _, ...inherited } = launcher.env;
  const env = { ...inherited, BERTH_SESSION: session.id };
  const agent = world.fork('start agent', launcher, { argv: ['agent'], env, truth: session });
  // Without its launcher's note or report, Berth may take what an agent left behind for the agent. Some notes fail.
  let reported = agent.pid % 4 !== 0 && world.disk.records.has(session.id);
  if (reported) world.disk.notedAgents.set(session.id, { pid: agent.pid, start: agent.start });
  becomeAgent(world, agent, session, () => reported);
  await driver.insist('started', ({ parts }) => {
    const opened = parts.store.get(session.id);
    if (!opened || !launcher.alive) return;
    startAgent(parts, opened, agent);
    reported = true;
    session.owed ||= !agent.alive;
  });
}

/** An agent that was started directly, has started MCP servers, and is registered by its first hook. */
async function register(world: World, driver: Driver): Promise<void> {
  const host = pickHost(world);
  const agent = world.fork('register', host, { argv: ['agent'] });
  const session = newSession(world, agent);
  becomeAgent(world, agent, session, () => true);
  for (let servers = world.random.below(3); servers > 0; servers--) world.fork('fork', agent);
  const ending = await driver.insist('join', async ({ parts }) => {
    if (!isAlive(agent, parts.engine.source) || sessionOfAgent(parts, agent.pid)) return;
    await admit(parts, applicant(world, agent, 'agent', session));
  });
  session.linked &&= ending === 'calm';
  // Only its parent showed that the marks which it inherited are not its own.
  if (session.origin.kind === 'foreign') session.origin = host.alive ? host.truth : UNDECIDABLE;
}

async function stop(world: World, driver: Driver): Promise<void> {
  const session = world.random.pick(world.sessions.filter(({ agent }) => agent?.alive));
  if (!session) return;
  allowStop(session, world.machine.now);
  session.stoppedOnRequest = true;
  await driver.operate('berth stop', ({ parts: { store } }) => {
    const found = store.get(session.id);
    if (found) store.apply(found, 'stop', { kind: 'requested' }, { onRequest: true });
    session.owed ||= !!found;
  });
}

function endAgent(world: World): void {
  const agent = world.pickProcess(({ role }) => role === 'agent');
  if (agent) world.exit(agent);
}

/** A launcher exits when its session's record has gone, and now and then it is killed before that. */
export function endLaunchers(world: World, chanceOfKill: number): void {
  const records = [...world.disk.records.values()];
  for (const launcher of world.machine.all.filter(({ role }) => role === 'launcher')) {
    const isWaiting = records.some((text) => text.includes(`"launcher":{"pid":${launcher.pid},`));
    if (!isWaiting || world.random.chance(chanceOfKill)) world.exit(launcher);
  }
}

export const SESSION_ACTIONS: MachineAction[] = [
  { weight: 3, run: endAgent },
  { weight: 2, run: (world) => endLaunchers(world, 0.1) },
];

export const SESSION_REQUESTS: Request[] = [
  { weight: 5, run: launch },
  { weight: 3, run: register },
  { weight: 1, run: stop },
];
