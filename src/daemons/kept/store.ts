import type { LogEvent } from '../../base/log/events.js';
import { containFault } from '../../base/log/faults.js';
import type { AlertSink } from '../../base/protocol/messages/alerts.js';
import type { KeepTerms } from '../../base/protocol/messages/kept-requests.js';
import { formatDuration } from '../../base/text/units.js';
import { describeCause, isLimit, type StopCause } from '../../engine/causes/cause.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import { runsLabelledContainer, stopsContainersOnTerm } from '../../engine/container-clients.js';
import { UNLIMITED } from '../../engine/containment/breach.js';
import type { ContainedDaemon } from '../../engine/containment/containment.js';
import type { StopAction, StopTarget } from '../../engine/enforcer.js';
import type { Decision, PollRequest } from '../../engine/engine.js';
import type { Presence } from '../../engine/evidence.js';
import type { SpareRule } from '../../engine/spare-list.js';
import type { ProcessInfo } from '../../engine/table.js';
import { identityOf, sameProcess } from '../../system/processes.js';
import type { Identity, Usage } from '../../system/types.js';
import { type Daemon, DaemonLifeCycle, type DaemonOptions } from '../life-cycle.js';
import { loadOfRealm } from '../record.js';
import { Activity } from './activity.js';
import { watchClockSteps } from './clock-steps.js';
import { type EndedFile, EndedList } from './ended.js';
import { ExitWatch } from './exit-watch.js';
import { LingerWatch } from './linger.js';
import { claimOf, reviewKept } from './policy.js';
import type { HeldRecipe } from './recipes.js';
import { deadlineOf, isKeptOnRequest, isLeftover, type KeptRecord } from './record.js';
import { ON_REQUEST } from './terms.js';

/** A kept, lingering, finishing or spared process with all that it runs, in the supervisor's memory. */
export interface KeptEntry extends Daemon {
  readonly record: Readonly<KeptRecord>;
  readonly rules: readonly SpareRule[];
  /** Passes in a row that found none of its processes. */
  emptyPasses: number;
  readonly exitWatch: ExitWatch;
  /** The `berth keep` that starts it. That one lives until it knows whether the command failed at once. */
  starter?: Identity;
  /** The command, if the starter has seen it end and has told the user. */
  seenToEnd?: Identity;
  /** Nobody asked for that stop, so it stays listed afterwards. */
  isStoppedByGuard?: boolean;
  held?: HeldRecipe;
}

export interface KeptStoreOptions extends Required<DaemonOptions<KeptRecord>> {
  log(event: LogEvent): void;
  /** What a stop in this workspace must spare. */
  rulesFor(workspace: string): readonly SpareRule[];
  sessions(): readonly Presence[];
  endedFile: EndedFile;
  alerts: AlertSink;
}

/** What the caller says of a new entry. A name that is taken gets a number. */
export type NewKept = Pick<KeptRecord, 'name' | 'workspace' | 'session' | 'command' | 'stay' | 'reason' | 'graceMs'> &
  Partial<Pick<KeptRecord, 'caps' | 'output' | 'detached' | 'secret' | 'call'>> & { process: Identity };

/** The policy of what outlives its session: it stays under its caps, and goes when its reason to stay does. */
export class KeptStore extends DaemonLifeCycle<KeptEntry> {
  /** It also follows the processes of live sessions that may become leftovers. */
  readonly activity: Activity;
  readonly ended: EndedList;
  readonly #linger: LingerWatch = new LingerWatch(this);
  readonly #findClockStep: ReturnType<typeof watchClockSteps>;

  constructor(readonly options: KeptStoreOptions) {
    super('kept', options);
    this.#findClockStep = watchClockSteps(options.engine.clock);
    this.activity = new Activity(options.engine);
    this.ended = new EndedList(options.endedFile, options.alerts);
  }

  /** Call it before a stored time is compared with the clock or written. */
  followClock(): void {
    const move = this.#findClockStep();
    if (move) for (const entry of this.all) this.update(entry, { stay: move(entry.record.stay) });
  }

  named(name: string, workspace: string): KeptEntry | undefined {
    return this.all.find(({ record }) => record.name === name && record.workspace === workspace);
  }

  holding(member: Identity): KeptEntry | undefined {
    const has = (list: readonly Identity[]): boolean => list.some((one) => sameProcess(one, member));
    return this.all.find(({ record, family }) => has([record.process]) || has(family) || has(record.known));
  }

  /** How long something stays that somebody asks now to keep. */
  stayFor(workspace: string, until: KeepTerms['until']): Pick<KeptRecord, 'stay' | 'reason'> {
    if (until === undefined) return { stay: { kind: 'kept', until: null }, reason: ON_REQUEST };
    if (until === 'workspace') {
      const stay = { kind: 'kept-for-workspace', sawSession: this.hasSessionIn(workspace) } as const;
      return { stay, reason: "kept until its workspace's last session ends" };
    }
    const end = Math.round(this.engine.clock.now() + until);
    return { stay: { kind: 'kept', until: end }, reason: `kept for ${formatDuration(until)}` };
  }

  hasSessionIn(workspace: string): boolean {
    return this.options.sessions().some((session) => session.workspace === workspace);
  }

  /** Puts these processes on record. The caller frees them from their session, and then calls `confine`. */
  add(fields: NewKept, family: readonly ProcessInfo[]): KeptEntry {
    const { source } = this.engine;
    this.followClock();
    if (isKeptOnRequest(fields.stay)) this.ended.clear(fields.name, fields.workspace);
    const members = [fields.process, ...family];
    const record: KeptRecord = {
      version: 1,
      realm: source.realm(),
      mark: this.unusedMark(),
      caps: null,
      output: null,
      detached: false,
      ...fields,
      name: this.#unusedName(fields.name, fields.workspace),
      process: identityOf(fields.process),
      known: (family.length > 0 ? family : members).map(identityOf),
      since: members.reduce((earliest, { start }) => Math.min(earliest, start), fields.process.start),
      startedAt: Math.round(source.startedAt(fields.process.start)),
      state: 'staying',
    };
    return this.#enter(record, family);
  }

  update(entry: KeptEntry, changes: Partial<Omit<KeptRecord, 'version' | 'realm' | 'mark'>>): void {
    Object.assign(entry.record, changes);
    this.save(entry);
  }

  log({ name, workspace, session, process: { pid }, command }: KeptRecord, event: LogEvent): void {
    this.options.log({ kept: name, workspace, session: session ?? undefined, pid, command, ...event });
  }

  /** A limit overtakes a gentler stop, whose TERM has been sent. */
  override stopAction(entry: KeptEntry, cause: StopCause): StopAction {
    const [{ enforcer }, owner] = [this.engine, this.ownerOf(entry)];
    const skipsTerm = isLimit(cause) && enforcer.isStopping(owner) && !enforcer.isStoppingAtLimit(owner);
    return { ...super.stopAction(entry, cause), skipsTerm };
  }

  /** A spared daemon needs only its record. All else is under the guards, and a recipe would be lost with the supervisor. */
  busy(): boolean {
    const { all, recipes } = this.ended;
    return this.#watched.length > 0 || all.some((one) => recipes.has(one));
  }

  get #watched(): KeptEntry[] {
    return this.all.filter(({ record }) => record.stay.kind !== 'spared' || record.state === 'stopping');
  }

  recover(): void {
    const records = loadOfRealm(this.options.records, this.engine.source, (mark) => !!this.get(mark));
    for (const record of records) this.#enter(record, []);
    this.ended.publish();
  }

  override restore(): void {
    super.restore();
    this.ended.publish();
  }

  override remove(entry: KeptEntry): void {
    entry.exitWatch.close();
    super.remove(entry);
  }

  override decide(survey: Survey): Decision {
    this.followClock();
    const { stops = [], headroom } = super.decide(survey);
    const unneeded = containFault('reviewing leftovers', () => this.#linger.review(survey)) ?? [];
    return { stops: [...stops, ...unneeded], headroom };
  }

  tidy({ table }: Survey): void {
    this.activity.forgetEnded(table);
  }

  protected override watch(): PollRequest {
    this.followClock();
    const watched = this.#watched;
    if (watched.length === 0) return { urgency: 'none' };
    const ends = watched.flatMap(({ record: { state, stay } }) =>
      state === 'staying' && !isLeftover(stay) ? (deadlineOf(stay) ?? []) : [],
    );
    const pollInMs = Math.min(Math.min(...ends) - this.engine.clock.now(), this.#linger.dueInMs());
    return pollInMs <= 0 ? { urgency: 'stopping' } : { urgency: 'resting', pollInMs };
  }

  protected claimOf(entry: KeptEntry): DaemonClaim {
    return claimOf(entry, this.ownerOf(entry));
  }

  protected override review(entry: KeptEntry, survey: Survey): StopCause | undefined {
    return reviewKept(this, entry, survey);
  }

  protected stopTerms(entry: KeptEntry): Omit<StopTarget, 'owner'> {
    const { record } = entry;
    const { name, process, command, graceMs, caps, stay, session } = record;
    // Whoever kept a `compose up` on purpose means its containers too. An engine is asked only once a session has ended.
    const verdicts = this.engine.census.latest.judgement.verdictsOf(session ?? '');
    const ofKept = verdicts.some(({ role }) => role === 'agent') ? undefined : runsLabelledContainer;
    return {
      graceMs,
      mustNotGetTerm: isLeftover(stay) ? stopsContainersOnTerm : ofKept,
      maySaveWithin: caps?.memory ?? Number.POSITIVE_INFINITY,
      daemon: { title: name, process, command },
      log: (event): void => this.log(record, event),
      // The record says so before any signal, so that the next supervisor goes on after a crash.
      onOrdered: (cause): void => {
        entry.isStoppedByGuard ||= isLimit(cause) && record.state === 'staying';
        this.update(entry, { state: 'stopping', reason: describeCause(cause) });
      },
      onStopped: (): void => {
        const end = { exit: entry.exitWatch.exit, stoppedBecause: record.reason };
        if (entry.isStoppedByGuard && isKeptOnRequest(stay) && this.has(entry))
          this.ended.add(entry, end, this.engine.clock.now());
        this.remove(entry);
      },
    };
  }

  /**
   * Its memory stays charged to the group that it came from, so the kernel's cap covers only what it adds, and the
   * watchdog is always asked too. One that was kept after it had lingered has no caps, but still has its group.
   */
  override containedAs({ record: { mark, caps } }: KeptEntry): ContainedDaemon {
    return { name: 'kept', mark, grouped: false, terms: caps ?? UNLIMITED };
  }

  /** A stop under way is still under the caps, since a save may put off KILL for a minute. */
  protected override isCapped({ record }: KeptEntry): boolean {
    return record.caps !== null;
  }

  protected override onCapPassed(entry: KeptEntry, resource: keyof Usage): StopCause {
    return { kind: 'leftover-cap', resource, limit: this.containedAs(entry).terms[resource] };
  }

  protected override outputOf({ record }: KeptEntry): string | null {
    return record.output;
  }

  #enter(record: KeptRecord, family: readonly ProcessInfo[]): KeptEntry {
    this.engine.wake();
    const rules = this.options.rulesFor(record.workspace);
    return this.enter({ record, rules, family, emptyPasses: 0, exitWatch: new ExitWatch(this.engine) });
  }

  #unusedName(wanted: string, workspace: string): string {
    let name = wanted;
    for (let number = 2; this.named(name, workspace) || this.ended.named(name, workspace); number++)
      name = `${wanted}-${number}`;
    return name;
  }
}
