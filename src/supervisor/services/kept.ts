import { settingsFor } from '../../base/config/parse.js';
import type { Reservation } from '../../base/protocol/messages/kept.js';
import type { Kept } from '../../base/protocol/messages/sessions.js';
import type { OperationName } from '../../base/protocol/operations.js';
import { isConfined } from '../../daemons/confinement.js';
import { findRecipe } from '../../daemons/kept/recipes.js';
import { keepTargets } from '../../sessions/keeping/keep-running.js';
import { noteStarted, reserve } from '../../sessions/keeping/reservations.js';
import { clearEnded, stopTarget } from '../../sessions/keeping/stop-target.js';
import { refreshKept } from '../../sessions/keeping/targets.js';
import { findOwner } from '../../sessions/lookup.js';
import { PORT_VARIABLE } from '../../sessions/ports/variables.js';
import { BerthError } from '../../system/errors.js';
import { identify } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { SessionPorts } from '../session-ports.js';
import type { ContainerService } from './container.js';
import type { Caller, Context, Operations } from './service.js';

type KeptOperation = Extract<OperationName, `kept.${string}`>;

/** A caller that gave up waiting has started its command without an entry. */
function requirePresent(caller: Caller): Identity {
  const identity = caller.connected() ? identify(caller.pid) : undefined;
  if (!identity) throw new BerthError('foreign', "the supervisor can't see this process. Run `berth doctor`.");
  return identity;
}

/** What outlives its session. */
export function keptOperations(
  { sessions, engine, config }: Context,
  containers: ContainerService,
  ports: SessionPorts,
): Operations<KeptOperation> {
  return {
    'kept.reserve': (request, caller): Reservation => {
      const settings = settingsFor(config(), undefined, request.workspace);
      return reserve(sessions, request, requirePresent(caller), {
        graceMs: settings.cleanup.grace,
        variables: ports.variablesFor(request.workspace, request.recipe?.env ?? {}),
        isConfined: isConfined(engine.source, caller.pid, settings),
      });
    },
    'kept.recipe': ({ target, workspace }, { pid }) => {
      refreshKept(sessions);
      return findRecipe(sessions.kept, target, workspace, {
        isConfined: isConfined(engine.source, pid, settingsFor(config(), undefined, workspace)),
        session: findOwner(sessions, pid)?.session.record.id ?? null,
      });
    },
    'kept.port': ({ workspace, chosen }): number => {
      const port = ports.variablesFor(workspace, { [PORT_VARIABLE]: chosen })[PORT_VARIABLE];
      if (!port) throw new BerthError('unavailable', 'no ten ports are free. Stop some servers.');
      return Number(port);
    },
    'kept.started': (request, caller): null => {
      noteStarted(sessions, request, requirePresent(caller));
      return null;
    },
    'kept.keep': (request) => keepTargets(sessions, [request.target], request)[0] as Kept,
    'kept.keep-all': ({ targets, ...request }) => keepTargets(sessions, targets, { ...request, anywhere: true }),
    'kept.clear': ({ target, workspace }) => clearEnded(sessions, target, workspace),
    'kept.stop': async ({ target, workspace }) =>
      (await containers.stop(target, workspace)) ?? stopTarget(sessions, target, workspace),
  };
}
