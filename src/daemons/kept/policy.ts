// What each pass does for one kept process: it follows its family, and finds when its time is up or it has gone.
import { describeCause, type StopCause } from '../../engine/causes/cause.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import { readMark } from '../../engine/marks.js';
import { type DaemonOwner, includes, type Owner } from '../../engine/owner.js';
import { matchSpare } from '../../engine/spare.js';
import { SUPERVISOR_TITLE } from '../../system/anchor.js';
import { identityOf, isAlive, sameProcess } from '../../system/processes.js';
import { describeEnd } from './ended.js';
import { isKeptOnRequest, isLeftover } from './record.js';
import type { KeptEntry, KeptStore } from './store.js';

/** An entry whose process lives and is never found has been given to another owner. */
const MOST_EMPTY_PASSES = 20;

export function claimOf({ record, family, rules }: KeptEntry, owner: DaemonOwner): DaemonClaim {
  const { process: first, detached, since, known, stay, session, secret } = record;
  const isSpared = stay.kind === 'spared';
  return {
    kind: 'daemon',
    owner,
    leader: detached ? first : undefined,
    since,
    known: [first, ...known, ...family],
    adopted: true,
    takenFrom: session ?? undefined,
    secret,
    spares(candidate): boolean {
      if (sameProcess(candidate, first)) return false;
      // Any `berth` command may have started the supervisor, and `berth keep` a command with an entry of its own.
      if (candidate.argv[0] === SUPERVISOR_TITLE) return true;
      if (secret && (candidate.env[secret.name] ?? secret.value) !== secret.value) return true;
      // What it has started for everybody, such as a key agent, has left its kernel session.
      return !isSpared && candidate.sid === candidate.pid && !!matchSpare(candidate, rules);
    },
  };
}

/** The record names what a mark would not find again, and a living process to stand for the rest. */
function recordFamily(store: KeptStore, entry: KeptEntry): void {
  const { record, family } = entry;
  const known = family.filter(({ mark }) => !mark || !includes(store.ownerOf(entry), mark)).map(identityOf);
  const heir = family.some((member) => sameProcess(member, record.process)) ? undefined : family[0];
  // A spared daemon's children are the user's jobs, which it does not stand for once it has gone.
  if (heir && record.stay.kind === 'spared') store.remove(entry);
  else store.update(entry, heir ? { known, process: identityOf(heir), detached: false } : { known });
}

/**
 * A crash between the record and the marking, or a fork in that moment, leaves a process that is only marked as freed.
 * What that process forks and leaves between two passes would be nobody's, and stay for ever.
 */
function confineStrays(store: KeptStore, entry: KeptEntry): void {
  const { source } = store.engine;
  const isOnlyFreed = (mark: Owner | undefined): boolean => mark?.kind === 'kept' && mark.mark === undefined;
  // The mark is read again, because `berth keep` may have given the process one of its own since the survey.
  const strays = entry.family.filter(({ pid, mark }) => isOnlyFreed(mark) && isOnlyFreed(readMark(source, pid)));
  if (strays.length > 0) store.confine(entry, strays);
}

function forgetIfGone(store: KeptStore, entry: KeptEntry, { still, at }: Survey): void {
  const { engine } = store;
  const { record } = entry;
  // A process that forks and exits can slip through one scan, and one that has just started may not be in it yet.
  const mayBeNew = entry.emptyPasses <= MOST_EMPTY_PASSES && isAlive(record.process, engine.source);
  if (mayBeNew || (entry.emptyPasses === 1 && !still)) {
    engine.wake();
    return;
  }
  // Its starter may be about to report the end itself.
  const isReported = sameProcess(record.process, entry.seenToEnd);
  if (!isReported && entry.starter && isAlive(entry.starter, engine.source)) return;
  const { exit } = entry.exitWatch;
  const wasStarted = !sameProcess(record.process, entry.starter);
  if (isKeptOnRequest(record.stay) && wasStarted && !isReported && exit !== 0) store.ended.add(entry, { exit }, at);
  if (record.caps && store.capEnforcedOn(entry) === 'memory') {
    const reason = describeCause({ kind: 'leftover-cap', resource: 'memory', limit: record.caps.memory });
    store.log(record, { event: 'capped', reason, message: `capped ${record.name}: ${reason}` });
  } else if (record.stay.kind !== 'spared') {
    store.log(record, {
      event: 'ended',
      message: `${record.name} (pid ${record.process.pid}) ${describeEnd({ exit })}`,
    });
  }
  store.remove(entry);
}

/** What the clock and the sessions mean for an entry that somebody asked for. */
function causeToEnd(store: KeptStore, entry: KeptEntry, now: number): StopCause | undefined {
  const { stay, workspace } = entry.record;
  if (stay.kind === 'kept') return stay.until !== null && now >= stay.until ? { kind: 'keep-expired' } : undefined;
  if (stay.kind !== 'kept-for-workspace') return undefined;
  const hasSession = store.hasSessionIn(workspace);
  if (hasSession) store.update(entry, { stay: { ...stay, sawSession: true } });
  return stay.sawSession && !hasSession ? { kind: 'workspace-ended' } : undefined;
}

export function reviewKept(store: KeptStore, entry: KeptEntry, survey: Survey): StopCause | undefined {
  const { record, family } = entry;
  if (record.state === 'stopping') {
    return store.engine.enforcer.isStopping(store.ownerOf(entry))
      ? undefined
      : { kind: 'recorded', reason: record.reason };
  }
  entry.emptyPasses = family.length > 0 ? 0 : entry.emptyPasses + 1;
  if (family.length === 0) return void forgetIfGone(store, entry, survey);
  recordFamily(store, entry);
  if (isLeftover(record.stay)) confineStrays(store, entry);
  if (isKeptOnRequest(record.stay) && !sameProcess(record.process, entry.starter))
    entry.exitWatch.follow(record.process);
  return causeToEnd(store, entry, survey.at);
}
