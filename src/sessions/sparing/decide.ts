// Decides what a session must let go of, and what it must remember. Nothing here changes anything.
import type { Survey } from '../../engine/census.js';
import { storedCall } from '../../engine/marks.js';
import { matchSpare } from '../../engine/spare.js';
import type { ProcessInfo } from '../../engine/table.js';
import { sameProcess } from '../../system/processes.js';
import type { RecordView, Session } from '../session.js';

/** A process to free. `why` is absent where it only follows its parent, and is then not reported. */
export interface Release {
  process: ProcessInfo;
  why?: string;
}

/** A daemon that was spared along with the client that forked it is reported once it stands alone. */
function unreportedDaemon({ record, rules }: Session, daemon: ProcessInfo, { judgement }: Survey): string | undefined {
  if (judgement.verdicts.get(daemon.ppid)?.role === 'spared') return undefined;
  const reported = record.kept.some((kept) => kept.why && sameProcess(kept, daemon));
  return reported ? undefined : matchSpare(daemon, rules)?.label;
}

export function dueReleases(session: Session, survey: Survey): Release[] {
  return survey.judgement.verdictsOf(session.record.id).flatMap((verdict) => {
    if (verdict.role !== 'spared') return [];
    const why = verdict.why ?? unreportedDaemon(session, verdict.process, survey);
    return why || !verdict.settled ? [{ process: verdict.process, why }] : [];
  });
}

/** The topmost of each family that names a session and is not proven to be its own. */
export function topSuspects({ judgement }: Survey): { session: string; process: ProcessInfo; why: string }[] {
  const { verdicts } = judgement;
  return [...verdicts.values()].flatMap((verdict) =>
    verdict.role === 'suspect' && verdicts.get(verdict.process.ppid)?.role !== 'suspect' ? [verdict] : [],
  );
}

/** The kept processes that still live. An unmarked one gains the moment at which the call it came from had returned. */
export function stillKept({ record, calls }: Session, { table }: Survey): RecordView['kept'] {
  return record.kept
    .filter((kept) => sameProcess(table.get(kept.pid), kept))
    .map((kept) => {
      if (kept.call === undefined || kept.after !== undefined || calls.all.get(kept.call)?.wrapper) return kept;
      return { ...kept, after: [...table.values()].reduce((latest, { start }) => Math.max(latest, start), 0) };
    });
}

/** The members that would be lost if their parent exited, because they carry no tag and are in no group. */
export function unmarkedMembers({ record }: Session, { judgement }: Survey): RecordView['known'] {
  return judgement
    .membersOf(record.id)
    .filter(({ proof }) => proof === 'ancestry' || proof === 'marker')
    .map(({ process: { pid, start }, call }) => ({ pid, start, call: storedCall(call) }));
}
