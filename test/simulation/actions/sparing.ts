// The ways in which a process stops being its owner's: the spare list, multiplexers and `berth keep`.
import { keepTargets } from '../../../src/sessions/keeping/keep-running.js';
import type { Driver } from '../driver.js';
import { isProvable } from '../model/evidence.js';
import type { Process } from '../model/machine.js';
import { FREED, sessionIn, stoppableSince, type Truth, UNDECIDABLE, USERS } from '../model/truth.js';
import type { World } from '../model/world.js';
import type { MachineAction, Request } from './action.js';

const KEY_AGENT = ['gpg-agent', '--daemon'];
const GRADLE = ['java', 'GradleDaemon'];
const DAEMONS = [KEY_AGENT, ['tmux'], ['tmux'], GRADLE, GRADLE];
/** How long its arguments may read as empty. That of a large process takes most of a second. */
const EXEC_MS = [0, 5, 900, 900];

const keep = (parts, pid: number) => keepTargets(parts, [String(pid)], { workspace: '', anywhere: true })[0];

function free(world: World, one: Process, truth: Truth): void {
  for (const session of world.sessions) {
    session.hasFreed ||= session === sessionIn(one.truth) || session.id === one.env.BERTH_SESSION;
  }
  if (world.operation !== undefined) one.was = { truth: one.truth, operation: world.operation };
  one.truth = truth;
  one.seen = false;
}

/** A process that Berth may have seen as an ordinary one runs a program on the spare list. */
function execDaemon(world: World): void {
  const { machine, random } = world;
  const isOwnedLeaf = (one: Process) =>
    one.role === 'plain' && 'owed' in one.truth && machine.childrenOf(one).length === 0;
  // The hard case is a daemon that starts in the middle of a stop.
  const isBeingStopped = (one: Process) => stoppableSince(one.truth) <= machine.now && isOwnedLeaf(one);
  const daemon = (random.chance(0.7) && world.pickProcess(isBeingStopped)) || world.pickProcess(isOwnedLeaf);
  if (!daemon) return;
  // A known gap: a broker's claim spares nothing that has its leader's session number, even once that has been reused.
  if (daemon.truth.kind === 'broker' && world.disk.brokers.get(daemon.truth.mark)?.process.pid === daemon.pid) return;
  daemon.argv = daemon.truth.kind === 'probe' ? KEY_AGENT : random.pick(DAEMONS);
  daemon.sid = daemon.pid;
  daemon.shield = 'name';
  daemon.execEndsAt = machine.now + random.pick(EXEC_MS);
  free(world, daemon, FREED);
  world.note('exec a daemon', daemon);
}

function startJob(world: World): void {
  const server = world.pickProcess(({ argv }) => argv[0] === 'tmux');
  if (!server || !world.hasRoom) return;
  const env = { ...server.env, TMUX: `${server.pid},${server.start}` };
  world.fork('multiplexer job', server, { env, shield: 'variable' });
}

async function keepProcess(world: World, driver: Driver): Promise<void> {
  const { machine } = world;
  const top = world.pickProcess(
    (one) => !!sessionIn(one.truth) && machine.familyOf(one).every(({ role }) => role === 'plain'),
  );
  const session = top && sessionIn(top.truth);
  if (!session || !world.disk.records.has(session.id) || !isProvable(world, top)) return;
  // Nothing is promised until the answer comes. A pid that is typed must also still be the process that was meant.
  machine.retired.add(top.pid);
  for (const one of machine.familyOf(top)) if (one.truth.kind !== 'foreign') free(world, one, UNDECIDABLE);
  await driver.operate('berth keep', ({ parts }) => {
    world.note('keeping', top);
    try {
      if (keep(parts, top.pid).session !== session.id || !top.alive) return;
    } catch (error) {
      if ((!top.alive && error.code === 'not-found') || error.code === 'stopping') return;
      throw error;
    }
    for (const one of machine.familyOf(top)) Object.assign(one, { truth: FREED, seen: false });
  });
  machine.retired.delete(top.pid);
}

/** `berth keep` of a nested agent makes it the root of a tree of its own. */
async function keepAgent(world: World, driver: Driver): Promise<void> {
  const session = world.random.pick(world.sessions.filter(({ linked, agent }) => linked && agent?.alive));
  if (!session?.agent || stoppableSince(session) <= world.machine.now) return;
  const { agent, id } = session;
  session.linked = false;
  world.machine.retired.add(agent.pid);
  await driver.operate('berth keep of an agent', ({ parts }) => {
    try {
      keep(parts, agent.pid);
    } catch (error) {
      if (agent.alive || error.code !== 'not-found') throw error;
    }
    if (!agent.alive) return;
    world.note('kept agent', id);
    session.origin = USERS;
  });
}

export const SPARING_ACTIONS: MachineAction[] = [
  { weight: 3, run: execDaemon },
  { weight: 2, run: startJob },
];

export const SPARING_REQUESTS: Request[] = [
  { weight: 2, run: keepProcess },
  { weight: 1, run: keepAgent },
];
