import type { Finding } from '../agents/finding.js';
import type { Overview } from '../base/protocol/messages/listing.js';
import { formatSize } from '../base/text/units.js';
import { isSessionOwner, sessionOf } from '../engine/owner.js';
import { matchSpare } from '../engine/spare.js';
import { SPARE_LIST } from '../engine/spare-list.js';
import type { ProcessInfo } from '../engine/table.js';
import { isOwnHelper } from '../system/anchor.js';
import { stopHint } from '../system/host.js';
import { berthPaths } from '../system/paths.js';
import { plural } from '../system/printable.js';
import { lineage, processes } from '../system/processes.js';
import { processesOf, sum } from '../view/listing.js';
import { agentNameOf, DAEMONS, isDaemon, type Machine } from './machine.js';

const WANTED = [...DAEMONS, ...SPARE_LIST];

/** For each marked process, who started it, if that one has ended. */
function findMarked(machine: Machine, listing: Overview | undefined): Map<ProcessInfo, string> {
  // An agent's daemon lives for weeks, so it vouches only for what still runs under it.
  const served = new Set(machine.all.filter(isDaemon).flatMap((daemon) => machine.familyOf(daemon)));
  const agents = machine.all.flatMap((one) =>
    agentNameOf(one) && !isDaemon(one) ? [{ ...one, agent: agentNameOf(one) }] : [],
  );
  const sessions = new Set(listing?.sessions.map(({ id }) => id));
  const { state } = berthPaths();

  function hasLostAgent(process: ProcessInfo, name: string): boolean {
    const checks = machine.agentChecks.get(name);
    if (!checks?.markers.some((marker) => process.env[marker])) return false;
    const pid = Number(checks.markedPid?.(process.env));
    // Where the markers name no pid, any agent of that kind which is old enough might be the one.
    if (!Number.isInteger(pid) || pid <= 0)
      return !served.has(process) && !agents.some(({ agent, start }) => agent === name && start <= process.start);
    const holder = machine.get(pid);
    return holder ? holder.start > process.start : processes.gone(pid);
  }

  function deadOwner(process: ProcessInfo): string | undefined {
    const agent = [...machine.agentChecks.keys()].find((name) => hasLostAgent(process, name));
    const session = sessionOf(process.mark);
    const lost = listing && session && process.env.BERTH_STATE === state && !sessions.has(session);
    return agent ?? (lost ? 'session' : undefined);
  }

  return new Map(
    machine.all.flatMap((one) => [deadOwner(one)].flatMap((owner) => (owner ? [[one, owner] as const] : []))),
  );
}

/** Variables are copied freely, so a marker proves nothing: these are only ever reported. */
export function checkSuspects(machine: Machine, listing: Overview | undefined): Finding[] {
  const check = 'suspects';
  const marked = findMarked(machine, listing);
  const accounted = new Set([
    ...lineage(process.pid).map(({ pid }) => pid),
    ...(listing?.brokers ?? []).map(({ pid }) => pid),
    ...(listing?.kept ?? []).flatMap(({ pids }) => pids),
    ...(listing?.sessions ?? []).flatMap((session) => [session, ...processesOf(session)].map(({ pid }) => pid)),
  ]);
  const isWanted = (one: ProcessInfo): boolean =>
    (!!one.mark && !isSessionOwner(one.mark)) || isOwnHelper(one.argv) || !!matchSpare(one, WANTED);
  const suspects = [...marked.keys()].filter((one) => {
    const parent = machine.parentOf(one);
    // The topmost stands for all below it. A terminal's job is in someone's sight.
    if ((parent && marked.has(parent)) || isWanted(one) || one.terminal !== 'none') return false;
    return !machine.familyOf(one).some(({ pid }) => accounted.has(pid));
  });
  if (suspects.length === 0) return [{ check, level: 'ok', message: 'no process names an agent that has ended' }];
  const memory = (one: ProcessInfo): number => sum(machine.familyOf(one), ({ rss }) => rss);
  suspects.sort((a, b) => memory(b) - memory(a));
  return [
    {
      check,
      level: 'note',
      pids: suspects.map(({ pid }) => pid),
      message: `${plural(suspects.length, 'process', 'processes')} may be left over from agents that have ended, holding ${formatSize(sum(suspects, memory))}`,
      items: suspects.map((one) => `${machine.describe(one)}, marked by a dead ${marked.get(one)}`),
      remedy: `A marker is no proof, so Berth never stops these. Run \`${stopHint('PID')}\` for any that you do not want.`,
    },
  ];
}
