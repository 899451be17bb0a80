import { settingsFor } from '../../base/config/parse.js';
import type { Deliveries, Reach } from '../../base/protocol/messages/reach.js';
import type { Checked } from '../../base/protocol/operations.js';
import { deliver } from '../../guards/reach/deliver.js';
import { judgeReach } from '../../guards/reach/judge.js';
import { signalNamed } from '../../guards/reach/tools/options.js';
import { findOwner } from '../../sessions/lookup.js';
import { isSandboxed, lineage } from '../../system/processes.js';
import type { Caller, Context, Operations } from './service.js';

/** What the stand-ins for pkill, killall and fuser ask. */
export function reachOperations({
  engine,
  sessions,
  pool,
  config,
}: Context): Operations<'reach.judge' | 'reach.signal'> {
  const { store, kept } = sessions;

  function judge({ realm, pids }: Checked<'reach.judge'>, caller: Caller): Reach | null {
    // In a sandbox's own pid namespace these numbers name other processes, and nothing outside is in sight anyway.
    if (realm !== store.ledger.realm) return null;
    for (const pid of pids) engine.census.forget(pid);
    const owner = findOwner(sessions, caller.pid);
    // A tmux pane or a kept process still has the call's PATH, but may be the user's own.
    if (owner?.verdict.role !== 'member' || owner.verdict.call === undefined) return null;
    const { id, tree, kind, workspace } = owner.session.record;
    if (settingsFor(config(), kind, workspace).reach.kill_by_name === 'any') return null;

    const { table, judgement } = engine.census.latest;
    // The table has no arguments for a process that is older than every session.
    const targets = pids
      .flatMap((pid) => table.get(pid) ?? [])
      .map((target) => (target.argv.length > 0 ? target : { ...target, argv: engine.source.argv(target.pid) }));
    return judgeReach(targets, {
      judgement,
      session: id,
      workspace,
      tree: new Set(store.all.flatMap(({ record }) => (record.tree === tree ? [record.id] : []))),
      ancestors: new Set(lineage(caller.pid, engine.source).map(({ pid }) => pid)),
      spared: store.all.flatMap(({ record }) => record.kept),
      kept: kept.all.map(({ record }) => record),
      brokers: pool.live.map(({ record }) => record),
    });
  }

  return {
    'reach.judge': judge,
    'reach.signal'(request, caller): Deliveries | null {
      const signal = signalNamed(request.signal);
      // A sandbox may have been meant to keep its commands from signalling anything outside.
      const reach = signal && !isSandboxed(caller.pid) && judge(request, caller);
      return signal && reach ? deliver(reach.within, signal) : null;
    },
  };
}
