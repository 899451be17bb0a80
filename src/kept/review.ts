// Decides whether what has outlived its session may stay. Nothing here reads the machine or changes anything.
import { type Candidate, describeWant, findWanted, type Presence, type Want } from '../ownership/evidence.js';
import type { Serving } from '../platform/types.js';
import { formatDuration } from '../text/units.js';
import type { KeptRecord, Stay } from './record.js';
import type { KeptEntry } from './store.js';

export type Ruling = { do: 'stop'; reason: string } | { do: 'change'; stay: Stay; reason: string };

type Weighed = Extract<Stay, { kind: 'lingering' | 'finishing' }>;

export function isWeighed(stay: Stay): stay is Weighed {
  return stay.kind === 'lingering' || stay.kind === 'finishing';
}

export function lingering(
  { lingerMs, servesWorkspace, hookOf }: Omit<Weighed, 'kind'>,
  want: Want,
): Pick<KeptRecord, 'stay' | 'reason'> {
  return {
    stay: { kind: 'lingering', unwantedSince: null, lingerMs, servesWorkspace, hookOf },
    reason: `stays ${describeWant(want, hookOf)}`,
  };
}

/** When its time is up, if nothing changes before then. */
export function deadlineOf(stay: Stay): number | undefined {
  if (stay.kind === 'lingering') return stay.unwantedSince === null ? undefined : stay.unwantedSince + stay.lingerMs;
  return stay.kind === 'finishing' || stay.kind === 'kept' ? (stay.until ?? undefined) : undefined;
}

/** For an entry that somebody asked for. It needs no evidence but the clock and the sessions. */
export function ruleOnKept(
  { stay, workspace, reason }: KeptRecord,
  sessions: readonly Presence[],
  now: number,
): Ruling | undefined {
  if (stay.kind === 'kept')
    return now >= (stay.until ?? Number.POSITIVE_INFINITY)
      ? { do: 'stop', reason: 'the time that it was kept for is over' }
      : undefined;
  if (stay.kind !== 'kept-for-workspace') return undefined;
  const hasSession = sessions.some((session) => session.workspace === workspace);
  if (hasSession) return stay.sawSession ? undefined : { do: 'change', stay: { ...stay, sawSession: true }, reason };
  return stay.sawSession ? { do: 'stop', reason: "its workspace's last session ended" } : undefined;
}

function ruleOnWeighed(stay: Weighed, want: Want | undefined, now: number): Ruling | undefined {
  if (stay.kind === 'finishing') {
    if (now < stay.until) return undefined;
    if (want && stay.lingerMs > 0) return { do: 'change', ...lingering(stay, want) };
    return { do: 'stop', reason: 'it did not finish in the time that `cleanup.finish` allows' };
  }
  if (want) return { do: 'change', ...lingering(stay, want) };
  const span = formatDuration(stay.lingerMs);
  if (stay.unwantedSince === null) {
    return {
      do: 'change',
      stay: { ...stay, unwantedSince: now },
      reason: `goes once nobody has needed it for ${span}`,
    };
  }
  return now - stay.unwantedSince >= stay.lingerMs ? { do: 'stop', reason: `nobody needed it for ${span}` } : undefined;
}

/** For the entries that stay by evidence. They are weighed together, since one may be another's client. */
export function ruleOnLingering(
  entries: readonly KeptEntry[],
  servers: ReadonlyMap<number, Serving>,
  sessions: readonly Presence[],
  now: number,
): Map<KeptEntry, Ruling> {
  const candidates = entries.flatMap((entry): (Candidate & { entry: KeptEntry; stay: Weighed })[] => {
    const { stay, workspace } = entry.record;
    if (!isWeighed(stay)) return [];
    const stays = stay.kind === 'finishing' && now < stay.until;
    return [
      {
        entry,
        stay,
        processes: entry.family,
        workspace,
        servesWorkspace: stay.servesWorkspace,
        hookOf: stay.hookOf,
        stays,
      },
    ];
  });
  const wanted = findWanted(candidates, servers, sessions);
  const rulings = new Map<KeptEntry, Ruling>();
  for (const candidate of candidates) {
    const ruling = ruleOnWeighed(candidate.stay, wanted.get(candidate), now);
    if (ruling) rulings.set(candidate.entry, ruling);
  }
  return rulings;
}
