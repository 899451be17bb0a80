// Tells a stand-in for docker, docker-compose or podman what to run.
import { appendFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UNWRITABLE } from '../../base/store/files.js';
import { planStandIn, type StandInCall } from '../../containers/stand-in-plan.js';
import { CONTAINER_TOOLS } from '../../guards/reach/container-stand-ins.js';
import { findOwner } from '../../sessions/lookup.js';
import { findPastLaunchers } from '../../setup/past-launchers.js';
import { bestEffort } from '../../system/errors.js';
import { argumentFields, encodeFields } from '../../system/helper-fields.js';
import { isSandboxed } from '../../system/processes.js';
import { variablesFrom } from '../../system/variables.js';
import { isOwnNamespace } from '../helper-line.js';
import type { Context, Service } from './service.js';

/** The stand-ins lie side by side, each in a folder of its name. */
function programsBeside(standIn: string, searchPath: string): StandInCall['programs'] {
  const entries = CONTAINER_TOOLS.flatMap((tool) => {
    const real = findPastLaunchers(tool, searchPath);
    return real ? [[tool, { standIn: join(standIn, '..', '..', tool, tool), real }]] : [];
  });
  return Object.fromEntries(entries);
}

export function standInService({ sessions, paths }: Context): Service<'containers.command'> {
  return {
    operations: {
      'containers.command'({ argv, env: entries, cwd, namespace }, { pid }): string {
        const [standIn = '', ...args] = argv;
        const env = variablesFrom(entries);
        const programs = programsBeside(standIn, env.PATH ?? '');
        const call = { tool: basename(standIn), args, programs, pid, directory: cwd, env };
        // Finding the caller's session takes a look at the machine, which most commands don't need.
        const inSession = planStandIn({ ...call, session: 'any' });
        const needsSession = !!inSession.note || inSession.args.length > args.length;
        // A note names a program that the supervisor will run, so a sandboxed command may leave none.
        const mayNote = needsSession && isOwnNamespace(namespace) && !isSandboxed(pid);
        const plan = planStandIn({
          ...call,
          session: mayNote ? findOwner(sessions, pid)?.session.record.id : undefined,
        });
        const { note } = plan;
        if (note)
          bestEffort(UNWRITABLE, () =>
            appendFileSync(join(paths.state, 'containers', note.name), note.text, { mode: 0o600 }),
          );
        return encodeFields(argumentFields([standIn, ...plan.args], argv));
      },
    },
  };
}
