import { restingConfig } from '../../base/config/file.js';
import { dependableLimits } from '../../base/config/in-force.js';
import { logFault } from '../../base/log/faults.js';
import type { SessionLimits } from '../../base/protocol/messages/limits.js';
import type { Caps } from '../../base/protocol/messages/session-requests.js';
import { hasAgent } from '../../sessions/life/states.js';
import { applyLimits } from '../../sessions/live-limits.js';
import type { Session } from '../../sessions/session.js';
import { BerthError } from '../../system/errors.js';
import { isSandboxed } from '../../system/processes.js';
import type { Context, Service } from './service.js';

/** Brings the limits of running sessions up to date, after an edit of the config or on `berth limit`. */
export function limitsService({ sessions, config }: Context): Service<'call.settings' | 'session.limit'> {
  const { store } = sessions;
  /** The calls that start together after an edit share one reading of it. */
  let reading: Promise<void> | undefined;

  /** Each session comes ahead of those that are nested in it. */
  function familyOf(session: Session): Session[] {
    return [session, ...store.childrenOf(session).flatMap(familyOf)];
  }

  async function applyConfig(): Promise<void> {
    const current = await restingConfig(config);
    if (!current) return;
    const roots = store.all.filter((session) => !store.parentOf(session));
    for (const session of roots.flatMap(familyOf).filter(({ record }) => hasAgent(record.state))) {
      const { kind, workspace } = session.record;
      applyLimits(sessions, session, dependableLimits(current, kind, workspace), { configStamp: current.stamp });
    }
    for (const message of current.problems) sessions.log({ event: 'problem', message });
  }

  async function catchUp(session: Session | undefined): Promise<void> {
    if (!session || !hasAgent(session.record.state) || session.record.configStamp === config().stamp) return;
    reading ??= applyConfig().finally(() => {
      reading = undefined;
    });
    await reading;
  }

  /** Nested sessions take the new flags as they took the old ones, unless they were given their own. */
  function setFlags(session: Session, given: Partial<Caps>): void {
    applyLimits(sessions, session, {}, { flags: { ...session.record.flags, ...given } });
    for (const child of store.childrenOf(session)) {
      const isInherited = ([key]: [string, unknown]): boolean => !child.record.ownFlags?.includes(key);
      setFlags(child, Object.fromEntries(Object.entries(given).filter(isInherited)));
    }
  }

  return {
    operations: {
      'call.settings': async ({ session: id }): Promise<null> => {
        await catchUp(store.get(id));
        return null;
      },
      'session.limit': async ({ id, flags }, caller): Promise<SessionLimits> => {
        await catchUp(store.get(id));
        const session = store.get(id);
        if (!session) throw new BerthError('not-found', `there is no session ${id}. Find the id with \`berth ps\`.`);
        if (Object.keys(flags).length > 0) {
          if (isSandboxed(caller.pid))
            throw new BerthError(
              'sandboxed',
              "a sandboxed command can't change a limit. Run this outside the sandbox.",
            );
          if (store.parentOf(session) && (flags.treeMemory ?? flags.treeTasks)) {
            const next = `Name its root session, ${session.record.tree}.`;
            throw new BerthError('usage', `session ${id} is nested, and shares its tree's ceiling. ${next}`);
          }
          store.update(session, {
            ownFlags: [...new Set([...(session.record.ownFlags ?? []), ...Object.keys(flags)])],
          });
          setFlags(session, flags);
        }
        const { kind: agent, workspace, caps: limits } = session.record;
        return { id, agent, workspace, limits, flags: session.record.flags };
      },
    },
    // A cap's message promises that an edit is enough, also where no call helper looks at the file.
    recover(): void {
      for (const session of store.all.filter(({ wasCapped }) => wasCapped)) {
        catchUp(session).catch((error: unknown) => logFault('applying an edit of the config', error));
      }
    },
  };
}
