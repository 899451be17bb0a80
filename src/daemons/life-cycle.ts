// The one life cycle of brokers, kept processes and shell probes. A daemon is a process with all that it starts, known
// by a mark. It is recorded, marked and capped, reviewed in each pass, stopped by the enforcer, and then removed.
import { containFault } from '../base/log/faults.js';
import { trimLog } from '../base/log/output-files.js';
import type { Records } from '../base/store/record-folder.js';
import type { StopCause } from '../engine/causes/cause.js';
import type { Survey } from '../engine/census.js';
import type { DaemonClaim } from '../engine/claims.js';
import { leastOf, UNLIMITED } from '../engine/containment/breach.js';
import type { ContainedDaemon, Containment } from '../engine/containment/containment.js';
import type { StopAction, StopTarget } from '../engine/enforcer.js';
import type { Decision, Engine, Participant, PollRequest } from '../engine/engine.js';
import { newMark, setMark } from '../engine/marks.js';
import type { DaemonOwner } from '../engine/owner.js';
import type { ProcessInfo } from '../engine/table.js';
import type { Identity, Usage } from '../system/types.js';

const TRIM_MS = { usual: 500, flooding: 20 } as const;
const FLOOD_LASTS_MS = 1000;

export interface Daemon {
  readonly record: { readonly mark: number };
  /** Its processes at the last survey, oldest first. */
  family: readonly ProcessInfo[];
}

export interface DaemonOptions<Stored> {
  engine: Engine;
  /** Absent for daemons that have no caps. */
  containment?: Containment;
  /** Absent for daemons that last only seconds. */
  records?: Records<Stored>;
}

/** Each kind of daemon extends this class with its policy, which is the abstract and the optional methods. */
export abstract class DaemonLifeCycle<Member extends Daemon> implements Participant {
  readonly engine: Engine;
  readonly #containment: Containment | undefined;
  readonly #records: Records<Member['record']> | undefined;
  readonly #daemons = new Map<number, Member>();
  /** What is on disk, to skip writes that would change nothing. */
  #written = new WeakMap<Member, string>();
  #floodUntil = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly kind: DaemonOwner['kind'],
    { engine, containment, records }: DaemonOptions<Member['record']>,
  ) {
    this.engine = engine;
    this.#containment = containment;
    this.#records = records;
  }

  /** How the judge tells its processes from all others. */
  protected abstract claimOf(daemon: Member): DaemonClaim;
  /** How it is stopped and logged, and what becomes of it afterwards. */
  protected abstract stopTerms(daemon: Member): Omit<StopTarget, 'owner'>;
  /** Moves it on by what the pass has read. It returns a cause if the daemon is to be stopped now. */
  protected review?(daemon: Member, survey: Survey): StopCause | undefined;
  /** Its kernel group and its caps. */
  protected containedAs?(daemon: Member): ContainedDaemon;
  /** Whether it is to be measured against its caps just now. */
  protected isCapped?(daemon: Member): boolean;
  /** It has passed a cap that the kernel does not enforce. It returns a cause, as `review` does. */
  protected onCapPassed?(daemon: Member, resource: keyof Usage): StopCause | undefined;
  /** The file of its output, if Berth bounds that. */
  protected outputOf?(daemon: Member): string | null;
  /** Called between passes, to say how soon the policy needs one. */
  protected watch?(): PollRequest;

  get all(): Member[] {
    return [...this.#daemons.values()];
  }

  /** Those that may have processes. */
  get live(): Member[] {
    return this.all;
  }

  get(mark: number): Member | undefined {
    return this.#daemons.get(mark);
  }

  has({ record }: Member): boolean {
    return this.#daemons.has(record.mark);
  }

  ownerOf({ record }: Member): DaemonOwner {
    return { kind: this.kind, mark: record.mark };
  }

  unusedMark(): number {
    const mark = newMark();
    return this.#daemons.has(mark) ? this.unusedMark() : mark;
  }

  protected enter(daemon: Member): Member {
    this.#daemons.set(daemon.record.mark, daemon);
    this.save(daemon);
    return daemon;
  }

  /** What the disk refuses is tried again at the next call. */
  save(daemon: Member): void {
    if (!this.#records || !this.has(daemon)) return;
    const text = JSON.stringify(daemon.record);
    if (text !== this.#written.get(daemon) && this.#records.save(daemon.record)) this.#written.set(daemon, text);
  }

  /** Writes every record again, because the state directory was deleted. */
  restore(): void {
    this.#written = new WeakMap();
    for (const daemon of this.all) this.save(daemon);
  }

  /** Marks its processes, so that all they start is known too. True if the kernel now enforces its caps. */
  confine(daemon: Member, members: readonly Identity[]): boolean {
    for (const member of members) {
      setMark(this.engine.source, member, this.ownerOf(daemon));
      this.engine.census.forget(member.pid);
    }
    const contained = this.isCapped?.(daemon) && this.containedAs?.(daemon);
    return !!contained && !!this.#containment?.encloseDaemon(contained, members);
  }

  /** Which cap the kernel has enforced on it, if any. That explains why it has died. */
  capEnforcedOn(daemon: Member): keyof Usage | undefined {
    const contained = this.isCapped?.(daemon) && this.containedAs?.(daemon);
    return contained ? this.#containment?.capEnforcedOn(contained) : undefined;
  }

  stopAction(daemon: Member, cause: StopCause): StopAction {
    return { do: 'stop', target: { owner: this.ownerOf(daemon), ...this.stopTerms(daemon) }, cause };
  }

  /** Gives up the kernel group of a daemon that has no process left. */
  release(daemon: Member): void {
    if (this.containedAs) this.#containment?.releaseDaemon(this.containedAs(daemon));
  }

  /** The group goes before the record, so that a crash in between leaves nothing unaccounted for. */
  remove(daemon: Member): void {
    this.release(daemon);
    this.#records?.remove(String(daemon.record.mark));
    this.#daemons.delete(daemon.record.mark);
  }

  claims(): DaemonClaim[] {
    return this.live.map((daemon) => this.claimOf(daemon));
  }

  remember({ judgement }: Survey): void {
    for (const daemon of this.live) daemon.family = judgement.familyOf(this.ownerOf(daemon));
  }

  poll(): PollRequest {
    const { urgency, pollInMs = Number.POSITIVE_INFINITY } = this.watch?.() ?? { urgency: 'none' };
    return { urgency, pollInMs: Math.min(pollInMs, this.#trimOutputs()) };
  }

  decide(survey: Survey): Decision {
    const decisions = this.all.flatMap(
      (daemon) => containFault(`looking after a ${this.kind} daemon`, () => this.#decideOn(daemon, survey)) ?? [],
    );
    return {
      stops: decisions.flatMap(({ stops }) => stops),
      headroom: leastOf(decisions.map(({ headroom }) => headroom)),
    };
  }

  #decideOn(daemon: Member, survey: Survey): Required<Decision> {
    const contained = daemon.family.length > 0 && this.isCapped?.(daemon) && this.containedAs?.(daemon);
    const usage = contained ? this.#containment?.inspectDaemon(contained, daemon.family) : undefined;
    const causes = [usage?.passed && this.onCapPassed?.(daemon, usage.passed), this.review?.(daemon, survey)];
    return {
      stops: causes.flatMap((cause) => (cause ? this.stopAction(daemon, cause) : [])),
      headroom: usage?.headroom ?? UNLIMITED,
    };
  }

  /** Holds each output file to its bound. It returns how soon to look again, which is sooner during a flood. */
  #trimOutputs(): number {
    const files = this.live.flatMap((daemon) => this.outputOf?.(daemon) ?? []);
    if (files.length === 0) return Number.POSITIVE_INFINITY;
    const now = this.engine.clock.elapsed();
    if (files.filter(trimLog).length > 0) this.#floodUntil = now + FLOOD_LASTS_MS;
    return now < this.#floodUntil ? TRIM_MS.flooding : TRIM_MS.usual;
  }
}
