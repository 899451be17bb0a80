// inotify instances, pseudo-terminals or one process's descriptors are nearly used up.
import type { AlertCause } from '../../base/protocol/messages/alerts.js';
import { knownName } from '../../engine/names.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { Allowance } from '../../system/interface/diagnostics.js';
import { printable } from '../../system/printable.js';
import { identityKey } from '../../system/processes.js';
import { writersOf } from '../disk/writers.js';
import type { Guard } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { alerting, type Look } from './alerting.js';

const EVERY_MS = 10_000;
const NEARLY_ALL = 0.9;
/** One look reads the descriptors of this many processes at most. The rest have their turn in later looks. */
const MOST_READ = 32;

const SHARED = {
  inotify: { what: 'inotify instances', setting: 'fs.inotify.max_user_instances' },
  pseudoTerminals: { what: 'pseudo-terminals', setting: 'kernel.pty.max' },
} as const;

/** What one process held when it was last read. */
interface Holding extends Record<keyof typeof SHARED, number> {
  process: ProcessInfo;
  /** Absent for a process that is no session's. */
  session: string | undefined;
  descriptors: Allowance | undefined;
  at: number;
}
type Holdings = ReadonlyMap<string, Holding>;

function isNearlyUsedUp(allowance: Allowance | undefined): allowance is Allowance {
  return !!allowance && allowance.used >= NEARLY_ALL * allowance.limit;
}

function read(
  { diagnosis, elapsed }: Snapshot,
  one: ProcessInfo,
  session: string | undefined,
  before?: Holding,
): Holding {
  const descriptors = session === undefined ? undefined : diagnosis.descriptors(one.pid);
  // Counting descriptors is much cheaper than telling their kinds.
  const isSame = before && descriptors && descriptors.used === before.descriptors?.used;
  const { inotify = 0, pseudoTerminals = 0 } = (isSame ? before : diagnosis.handles(one.pid)) ?? {};
  return { process: one, session, descriptors, inotify, pseudoTerminals, at: elapsed };
}

function follow(snapshot: Snapshot, before: Holdings, isShort: boolean): Holdings {
  const { table, sessions, units, activity } = snapshot;
  const owners = new Map(
    writersOf(sessions, units, table).flatMap(({ session, processes }) => processes.map(({ pid }) => [pid, session])),
  );
  const holdings = new Map([...before].filter(([, { process: one }]) => table.get(one.pid)?.start === one.start));
  // The user's other programs draw on the same allowances, but an idle supervisor does not go through those.
  const candidates =
    activity === 'working' || isShort ? [...table.values()] : [...owners.keys()].flatMap((pid) => table.get(pid) ?? []);
  const outdated = candidates
    .map((one) => ({ one, last: holdings.get(identityKey(one)), isOwn: owners.has(one.pid) }))
    // A process opens and closes nothing unless it runs. It may do so within one tick of its CPU time, though.
    .filter(({ one, last, isOwn }) => {
      if (!last) return one.rss > 0;
      const mayHaveRun = one.cpuMs !== last.process.cpuMs || (isOwn && one.rss !== last.process.rss);
      return mayHaveRun || (isShort && (isNearlyUsedUp(last.descriptors) || last.inotify + last.pseudoTerminals > 1));
    })
    .sort((a, b) => (a.last?.at ?? 0) - (b.last?.at ?? 0) || Number(b.isOwn) - Number(a.isOwn));
  for (const { one, last } of outdated.slice(0, MOST_READ))
    holdings.set(identityKey(one), read(snapshot, one, owners.get(one.pid), last));
  return holdings;
}

function nameProcess(one: ProcessInfo): string {
  return `${printable(knownName(one))} (pid ${one.pid})`;
}

/** Many processes of one program may hold one each, so they are counted by name. */
function alertForShared(kind: keyof typeof SHARED, { used, limit }: Allowance, holdings: Holdings): AlertCause {
  const byName = new Map<string, Holding[]>();
  for (const holding of [...holdings.values()].filter((one) => one[kind] > 0)) {
    const name = knownName(holding.process);
    byName.set(name, [...(byName.get(name) ?? []), holding]);
  }
  const countOf = (some: readonly Holding[]): number => some.reduce((total, one) => total + one[kind], 0);
  const [name = '', holders = []] = [...byName].sort(([, a], [, b]) => countOf(b) - countOf(a))[0] ?? [];
  const [first] = holders;
  const subject =
    holders.length === 1 && first
      ? `${nameProcess(first.process)} holds`
      : `${holders.length} ${printable(name)} processes hold`;
  const { what, setting } = SHARED[kind];
  return {
    kind: 'exhausted',
    key: kind,
    session: (holders.every(({ session }) => session === first?.session) && first?.session) || null,
    message: `${used} of ${limit} ${what} are in use${first ? `, and ${subject} ${countOf(holders)}` : ''}`,
    remedy: `Stop or restart what holds them, or raise ${setting} with sysctl.`,
  };
}

function alertForDescriptors({ process: one, session, descriptors }: Holding): AlertCause[] {
  if (!isNearlyUsedUp(descriptors)) return [];
  const message = `${nameProcess(one)} has ${descriptors.used} of its ${descriptors.limit} descriptors open`;
  const remedy = 'Restart it if it leaks them, or start it with a higher `ulimit -n`.';
  return [{ kind: 'exhausted', key: identityKey(one), session: session ?? null, message, remedy }];
}

interface Memory {
  holdings: Holdings;
  isShort: boolean;
}

function look(snapshot: Snapshot, before: Memory): Look<Memory> {
  const { diagnosis } = snapshot;
  const terminals = diagnosis.pseudoTerminals();
  const limit = diagnosis.inotifyLimit();
  if (!terminals && limit === undefined) return { raised: [], memory: before };
  const holdings = follow(snapshot, before.holdings, before.isShort || isNearlyUsedUp(terminals));
  // The kernel does not say how many instances a user has, so this is only as many as have been found.
  const used = [...holdings.values()].reduce((total, { inotify }) => total + inotify, 0);
  const instances = limit === undefined ? undefined : { used: Math.min(used, limit), limit };
  const alerts = [
    ...(isNearlyUsedUp(instances) ? [alertForShared('inotify', instances, holdings)] : []),
    ...(isNearlyUsedUp(terminals) ? [alertForShared('pseudoTerminals', terminals, holdings)] : []),
    ...[...holdings.values()].flatMap(alertForDescriptors),
  ];
  return { raised: alerts.map((alert) => ({ alert })), memory: { holdings, isShort: alerts.length > 0 } };
}

export const exhaustedGuard: Guard<unknown> = alerting<Memory>({
  name: 'against exhausted allowances',
  everyMs: EVERY_MS,
  initial: { holdings: new Map(), isShort: false },
  look,
});
