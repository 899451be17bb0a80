// Tells a stand-in for docker, docker-compose or podman what to run.
import { basename, join } from 'node:path';
import { containFault } from '../../base/log/faults.js';
import { planStandIn, type StandInCall } from '../../containers/stand-in-plan.js';
import { CONTAINER_TOOLS } from '../../guards/reach/container-stand-ins.js';
import { findOwner } from '../../sessions/lookup.js';
import { findPastLaunchers } from '../../setup/past-launchers.js';
import { argumentFields, encodeFields } from '../../system/helper-fields.js';
import { isSandboxed } from '../../system/processes.js';
import { variablesFrom } from '../../system/variables.js';
import { isOwnNamespace } from '../helper-line.js';
import type { Context, Operations } from './service.js';

/** The stand-ins lie side by side, each in a folder of its name. */
function programsBeside(standIn: string, searchPath: string): StandInCall['programs'] {
  const entries = CONTAINER_TOOLS.flatMap((tool) => {
    const real = findPastLaunchers(tool, searchPath);
    return real ? [[tool, { standIn: join(standIn, '..', '..', tool, tool), real }]] : [];
  });
  return Object.fromEntries(entries);
}

export function standInOperations({ sessions, containers, engine }: Context): Operations<'containers.command'> {
  return {
    'containers.command'({ argv, env: entries, cwd, namespace }, { pid }): string {
      const [standIn = '', ...given] = argv;
      const env = variablesFrom(entries);
      const { args, note } = planStandIn({
        tool: basename(standIn),
        args: given,
        programs: programsBeside(standIn, env.PATH ?? ''),
        // A note names a program that the supervisor will run, so a sandboxed command may leave none.
        findSession: (): string | undefined =>
          isOwnNamespace(namespace) && !isSandboxed(pid) ? findOwner(sessions, pid)?.session.record.id : undefined,
        pid,
        at: engine.clock.now(),
        directory: cwd,
        env,
      });
      const workspace = note && sessions.store.workspaceOf(note.session);
      if (note && workspace) containFault('noting a container', () => containers.takeNote(note, workspace));
      return encodeFields(argumentFields([standIn, ...args], argv));
    },
  };
}
