import { withoutSession } from '../agents/session-variables.js';
import type { Sessions, SessionView } from '../daemons/brokers/holders.js';
import { findOwner } from '../sessions/lookup.js';
import type { SessionControl } from '../sessions/parts.js';
import { keepSession } from '../sessions/sparing/release.js';

export function sessionsForBrokers(parts: SessionControl): Sessions {
  const { store } = parts;
  return {
    all: (): SessionView[] => store.all.map(({ record }) => record),
    get: (id): SessionView | undefined => store.get(id)?.record,
    of: (pid): SessionView | undefined => findOwner(parts, pid)?.session.record,
    detach({ id }): void {
      const session = store.get(id);
      if (session?.record.parent) keepSession(parts, session, session.record.agent.pid);
    },
    untie: (env): Record<string, string> => withoutSession(env, parts.state),
  };
}
