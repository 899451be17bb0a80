// What a returned call left has burned a core for a minute and done nothing else.
import { formatDuration } from '../../base/text/units.js';
import { knownName } from '../../engine/names.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import { printable } from '../../system/printable.js';
import { identityKey } from '../../system/processes.js';
import type { Guard } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { alerting, type Look, type Raised, stopCommandFor, whose, withModel } from './alerting.js';

const SPINNING_MS = 60_000;
const WHOLE_CORE = 0.8;
/** A process whose memory has changed by more than this part, and this much, is building something. */
const STEADY = { part: 0.1, bytes: 16 * 1024 ** 2 } as const;

/** A process at the last look. */
interface Seen {
  at: number;
  cpuMs: number;
  /** Read only while it takes a whole core. */
  bytes?: { read: number; written: number };
  /** Since when it has done nothing but that, and its size then. */
  spin?: { since: number; rss: number };
}

function follow({ now, elapsed, diagnosis }: Snapshot, one: ProcessInfo, before: Seen | undefined): Seen {
  const { pid, cpuMs, rss, running } = one;
  const seen = { at: elapsed, cpuMs };
  if (!before) return seen;
  const [usedMs, gapMs] = [cpuMs - before.cpuMs, elapsed - before.at];
  // On a busy machine a process that wants a whole core gets less, and is always found waiting for one.
  if (usedMs < WHOLE_CORE * gapMs && !(running && usedMs > 0)) return seen;
  const bytes = diagnosis.bytesMoved(pid);
  const hasRead = !!bytes && bytes.read > (before.bytes?.read ?? bytes.read);
  // The count of writes takes in what goes to /dev/null, so a file has to show them too.
  const hasWritten =
    (!bytes || bytes.written > (before.bytes?.written ?? bytes.written)) &&
    diagnosis.filesWritten(pid).some(({ changedAt }) => changedAt >= now - gapMs);
  // What it read and wrote before this look may not have been counted, and that gap can be as long as a minute.
  const spin = before.spin ?? { since: elapsed, rss };
  const hasGrown = Math.abs(rss - spin.rss) > Math.max(STEADY.bytes, STEADY.part * spin.rss);
  return { ...seen, bytes, spin: hasRead || hasWritten || hasGrown ? undefined : spin };
}

function alertFor(unit: Unit, spinner: ProcessInfo, forMs: number): Raised {
  const subject = `${printable(knownName(spinner))} (pid ${spinner.pid}), left by an earlier command,`;
  const message = `${subject} has kept a core busy for ${formatDuration(forMs)} and done nothing else`;
  const remedy = `If it is not wanted, stop it with ${stopCommandFor(unit)}.`;
  const advice = `If it is not wanted, run \`kill ${spinner.pid}\`.`;
  return withModel({ kind: 'spinning', ...whose(unit), message, remedy }, advice);
}

function look(snapshot: Snapshot, before: ReadonlyMap<string, Seen>): Look<ReadonlyMap<string, Seen>> {
  const isLeft = ({ call, wrapper, session }: Unit): boolean => (call === undefined ? !session : !wrapper);
  const memory = new Map<string, Seen>();
  const raised: Raised[] = [];
  for (const unit of snapshot.units.filter((one) => isLeft(one) && !one.isEnding)) {
    const spinners = unit.processes.flatMap((one) => {
      const seen = follow(snapshot, one, before.get(identityKey(one)));
      memory.set(identityKey(one), seen);
      const forMs = snapshot.elapsed - (seen.spin?.since ?? snapshot.elapsed);
      return forMs >= SPINNING_MS ? [alertFor(unit, one, forMs)] : [];
    });
    raised.push(...spinners.slice(0, 1));
  }
  return { raised, memory };
}

export const spinningGuard: Guard<unknown> = alerting<ReadonlyMap<string, Seen>>({
  name: 'against spinning leftovers',
  everyMs: SPINNING_MS / 12,
  initial: new Map(),
  look,
});
