import { knownName } from '../../engine/names.js';
import { matchSpare } from '../../engine/spare.js';
import { sameProcess } from '../../system/processes.js';
import type { SessionHooks } from '../hooks.js';
import type { SessionsAndKept } from '../parts.js';

/** Hands what a session has spared to the kept, so that it stays in sight once the session's own record has gone. */
export function listSpared({ engine, kept, commands }: SessionsAndKept): SessionHooks {
  return {
    releaseSession({ record, rules }): boolean {
      const { table, judgement } = engine.census.latest;
      const { id: session, workspace, graceMs } = record;
      for (const entry of record.kept) {
        const daemon = table.get(entry.pid);
        if (!daemon || !sameProcess(daemon, entry) || kept.holding(daemon)) continue;
        // A multiplexer's job, or what an editor started, is the user's. A plugin's broker is listed as a broker.
        if (!entry.why || matchSpare(daemon, rules)?.label !== entry.why || judgement.inFamily(daemon.pid)) continue;
        const command = commands.storedOf(daemon.pid) || daemon.name;
        const fields = {
          name: knownName(daemon).replace(/:$/, ''),
          workspace,
          session,
          command,
          graceMs,
          process: daemon,
        };
        kept.add({ ...fields, stay: { kind: 'spared' }, reason: entry.why }, [daemon]);
      }
      return true;
    },
  };
}
