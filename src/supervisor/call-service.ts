import { decodeBreach } from '../limits/breach.js';
import { explainBreach } from '../limits/explanation.js';
import { shellQuote } from '../text/printable.js';
import type { Context, Service } from './service.js';

/** Long enough for a quick command to finish before the supervisor competes with it. */
const SETTLE_MS = 20;

/**
 * What the call helper tells the supervisor. A command may be waiting for an answer, so these only take note, and leave the
 * work to a pass. An answer is statements for the helper, as native/README.md describes them.
 */
export function callService({ engine, sessions: { store } }: Context): Service<'call.start' | 'call.end'> {
  /** The passes that calls which have just started will ask for, by their helpers' pids. */
  const pending = new Map<number, NodeJS.Timeout>();

  function cancelPass(helper: number): void {
    clearTimeout(pending.get(helper));
    pending.delete(helper);
  }

  function askForPassSoon(helper: number): void {
    cancelPass(helper);
    const ask = (): void => {
      pending.delete(helper);
      engine.wake(0);
    };
    pending.set(helper, setTimeout(ask, SETTLE_MS).unref());
  }

  return {
    operations: {
      'call.start'({ session: id, call, argv, env }, { pid }): string {
        const session = store.get(id);
        if (!session) return '';
        session.calls.announce(call, { argv, env });
        askForPassSoon(pid);
        const { callMemory, callTasks } = session.record.caps;
        return `berth_memory=${callMemory} berth_tasks=${callTasks}`;
      },
      'call.end'({ session: id, call, cap, populated, argv, env }, { pid }): string {
        if (argv && env) store.get(id)?.calls.announce(call, { argv, env });
        const breach = decodeBreach(cap);
        // A call whose cgroup is empty needs no watching, so the next pass that comes anyway accounts for it.
        if (populated === '0' && !breach) cancelPass(pid);
        else askForPassSoon(pid);
        return breach ? `berth_explanation=${shellQuote(explainBreach(breach))}` : '';
      },
    },
  };
}
