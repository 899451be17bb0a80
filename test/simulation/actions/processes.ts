// What any program does: fork, detach, drop or copy its marks, and exit.
import type { Process } from '../model/machine.js';
import { sessionIn } from '../model/truth.js';
import type { World } from '../model/world.js';
import type { MachineAction } from './action.js';

const REACTIONS_TO_TERM = ['exit', 'exit', 'ignore', 'clean-up'] as const;

function startChild(world: World, event: string, changes: Partial<Process> = {}): Process | undefined {
  const mayFork = (one: Process) => ['plain', 'agent', 'leader'].includes(one.role) || one === world.shell;
  const parent = world.hasRoom ? world.pickProcess(mayFork) : undefined;
  if (!parent) return undefined;
  const child = world.fork(event, parent, { onTerm: world.random.pick(REACTIONS_TO_TERM), ...changes });
  if (world.random.chance(0.3)) child.sid = child.pid;
  return child;
}

/** The parent exits at once, which is how a process slips through a scan. */
function forkAndExit(world: World): void {
  const parent = world.pickProcess(({ role, shield }) => role === 'plain' && shield !== 'name');
  if (!parent) return;
  world.fork('detach', parent, { onTerm: parent.onTerm });
  world.exit(parent);
}

/** As `env -i`, `ulimit -x` and `systemd-run --scope` do. */
function shedMarks(world: World): void {
  const child = startChild(world, 'shed marks');
  if (!child) return;
  if (world.random.chance(0.6)) Object.assign(child, { env: {}, shield: undefined });
  if (world.random.chance(0.6)) child.tag = undefined;
  if (world.random.chance(0.4)) child.group = undefined;
}

/** An editor or a service manager starts a process of the user's with a copy of a session's variables. */
function copyVariables(world: World): void {
  const model = world.pickProcess(
    ({ truth, env }) => !!env.BERTH_SESSION && env.BERTH_SESSION === sessionIn(truth)?.id,
  );
  const session = model && sessionIn(model.truth);
  if (!session || !world.hasRoom) return;
  session.hasFreed = true;
  world.fork('copy variables', world.shell, { env: model.env });
}

function exit(world: World): void {
  const ended = world.pickProcess(({ role }) => role === 'plain' || (role === 'leader' && world.random.chance(0.3)));
  if (ended) world.exit(ended);
}

export const PROCESS_ACTIONS: MachineAction[] = [
  { weight: 10, run: (world) => void startChild(world, 'fork') },
  { weight: 4, run: forkAndExit },
  { weight: 4, run: shedMarks },
  { weight: 1, run: copyVariables },
  { weight: 8, run: exit },
  { weight: 2, run: ({ machine, random }) => machine.skipPids(random.below(80)) },
];

export const MARK_KEEPING_ACTIONS = PROCESS_ACTIONS.filter(({ run }) => run !== shedMarks && run !== copyVariables);
