import type { Probe } from '../../../src/daemons/probes.js';
import { LOWEST_MARK } from '../../../src/engine/marks.js';
import type { Driver } from '../driver.js';
import { allowStop, type TrueDaemon } from '../model/truth.js';
import type { World } from '../model/world.js';
import type { Supervisor } from '../supervisor.js';
import type { Request } from './action.js';
import { newDaemon } from './brokers.js';

/** The real probe draws its mark at random, and a round must depend on its seed alone. */
function probeWith({ probes }: Supervisor, id: string, mark: number): Probe {
  return probes.begin(id, mark);
}

function stopProbe(world: World, { promises, probes }: Supervisor, probe: Probe): void {
  const truth = world.daemons.find(({ label }) => label === probe.id) as TrueDaemon;
  allowStop(truth, world.machine.now);
  world.disk.probes.delete(probe.id);
  probes.stop(probe);
  truth.owed = true;
  promises.push({ owner: probes.ownerOf(probe), truth });
}

/** As `Probes.recover` does from the directory of pipes: it knows each probe's id, and not its mark or its leader. */
export function recoverProbes(world: World, supervisor: Supervisor): void {
  for (const id of world.disk.probes)
    stopProbe(world, supervisor, probeWith(supervisor, id, LOWEST_MARK + world.newNumber()));
}

async function start(world: World, driver: Driver): Promise<void> {
  await driver.operate('start a probe', (supervisor) => {
    const truth = newDaemon(world, 'probe');
    world.disk.probes.add(truth.label);
    supervisor.probes.start(probeWith(supervisor, truth.label, truth.mark), (env) => {
      const leader = world.fork('fork', supervisor.process, { argv: ['zsh'], role: 'leader', truth, env });
      leader.sid = leader.pid;
      // A probe's claim takes it that its session number does not pass to a stranger in the seconds that it lasts.
      world.machine.retired.add(leader.pid);
      world.fork('fork', leader);
      return leader;
    });
  });
}

export async function finishProbes(world: World, driver: Driver): Promise<void> {
  if (world.disk.probes.size === 0) return;
  await driver.operate('finish the probes', (supervisor) => {
    for (const probe of supervisor.probes.running) stopProbe(world, supervisor, probe);
  });
}

export const PROBE_REQUESTS: Request[] = [
  { weight: 1, run: start },
  { weight: 2, run: finishProbes },
];
