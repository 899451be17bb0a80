import { join } from 'node:path';
import { type Config, settingsFor } from '../base/config/parse.js';
import type { Unwrap } from '../base/log/commands/command-line.js';
import { History } from '../guards/turns/history.js';
import { Capacity } from '../guards/turns/participant.js';
import type { SessionParts } from '../sessions/parts.js';
import type { Session } from '../sessions/session.js';
import type { Fields } from '../system/helper-fields.js';
import { HAS_SH } from '../system/programs.js';
import { SessionsForCapacity } from './sessions-for-capacity.js';

/**
 * How long a supervisor that does not answer can hold up a call that asks whether it may start. Without sh the
 * question is a line in the call's file, and the pass that reads it can be a second away.
 */
const PATIENCE_MS: number = HAS_SH ? 1000 : 3000;

export interface Sharing {
  capacity: Capacity;
  host: SessionsForCapacity;
  /** For the session's settings file. They are empty on a machine with room, so that a call there waits for nobody. */
  fieldsFor(session: Session): Fields;
}

export function createSharing(
  parts: SessionParts,
  { unwrap, config, mustAsk }: { unwrap: Unwrap; config(): Config; mustAsk(): boolean },
): Sharing {
  const host = new SessionsForCapacity(parts, {
    unwrap,
    settingsOf: (agent, workspace) => settingsFor(config(), agent, workspace),
  });
  const capacity = new Capacity(host, new History(join(parts.state, 'history.json')), parts.engine);
  return {
    capacity,
    host,
    fieldsFor: (session): Fields =>
      mustAsk() || capacity.mustAsk(host.view(session)) ? { patience: PATIENCE_MS } : {},
  };
}
