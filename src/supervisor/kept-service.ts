import { settingsFor } from '../base/config/parse.js';
import type { Reservation } from '../base/protocol/messages/kept.js';
import type { Kept } from '../base/protocol/messages/sessions.js';
import type { OperationName } from '../base/protocol/operations.js';
import { PROBE_ID_VARIABLE } from '../daemons/probes.js';
import { keepTargets } from '../sessions/keeping/keep-running.js';
import { Reservations } from '../sessions/keeping/reservations.js';
import { stopTarget } from '../sessions/keeping/stop-target.js';
import { BerthError } from '../system/errors.js';
import { identify } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import type { ContainerService } from './container-service.js';
import type { Caller, Context, Service } from './service.js';

type KeptOperation = Extract<OperationName, `kept.${string}`>;

/** A caller that gave up waiting has started its command without an entry. */
function requirePresent(caller: Caller): Identity {
  const identity = caller.connected() ? identify(caller.pid) : undefined;
  if (!identity) throw new BerthError('foreign', "the supervisor can't see this process. Run `berth doctor`.");
  return identity;
}

/** What outlives its session. */
export function keptService({ sessions, config }: Context, containers: ContainerService): Service<KeptOperation> {
  // A process has one owner, so kept commands and probes can carry their secrets in the same variable.
  const reservations = new Reservations(sessions, PROBE_ID_VARIABLE);
  return {
    operations: {
      'kept.reserve': (request, caller): Reservation => {
        const { grace } = settingsFor(config(), undefined, request.workspace).cleanup;
        return reservations.reserve(request, requirePresent(caller), grace);
      },
      'kept.started': (request, caller): null => {
        reservations.started(request, requirePresent(caller));
        return null;
      },
      'kept.keep': (request) => keepTargets(sessions, [request.target], request)[0] as Kept,
      'kept.keep-all': ({ targets, ...request }) => keepTargets(sessions, targets, { ...request, anywhere: true }),
      'kept.stop': async ({ target, workspace }) =>
        (await containers.stop(target, workspace)) ?? stopTarget(sessions, target, workspace),
    },
  };
}
