import { join } from 'node:path';
import { FOREIGN_KINDS } from '../brokers/foreign/kinds.js';
import type { CallMode } from '../limits/call-mode.js';
import type { Groups } from '../limits/cgroup/groups.js';
import type { Jobs } from '../limits/job/jobs.js';
import { type LogEvent, logEvent } from '../log/events.js';
import { replaceFile } from '../platform/files.js';
import { lineage, processes } from '../platform/processes.js';
import { type ProcessInfo, ProcessTable } from '../platform/table.js';
import { RELEASED } from '../platform/tag.js';
import { attempt } from '../text/errors.js';
import { Calls } from './calls.js';
import { describe, type Sighting, type Unwrap } from './describe.js';
import { Ledger } from './ledger.js';
import { hasAgent, type LifeEvent, nextState } from './lifecycle.js';
import type { AgentProfile } from './profile.js';
import type { SessionRecord } from './record.js';
import type { Session } from './session.js';
import { ruleFromConfig } from './spare.js';
import { GATE_VARIABLES, SPARE_LIST, type SpareRule } from './spare-list.js';
import { type Claim, judge, type Verdict } from './verdicts.js';
import { indexAgent, unindexAgent, wrapperSettings } from './wrapper-files.js';

/** Long enough for a quick command to finish before the supervisor competes with it. */
const CALL_SETTLE_MS = 40;

export interface RegistryOptions {
  state: string;
  /** The first is for any command that has no adapter. */
  profiles: readonly [AgentProfile, ...AgentProfile[]];
  groups: Groups | undefined;
  jobs?: Jobs;
  mode: CallMode;
}

/** The sessions, their records on disk, and whose each process was at the last survey. */
export class Registry {
  readonly sessions = new Map<string, Session>();
  readonly ledger: Ledger;
  readonly table = new ProcessTable(['BERTH_SESSION', 'BERTH_CALL', 'BERTH_STATE', ...GATE_VARIABLES]);
  readonly groups: Groups | undefined;
  processes: ReadonlyMap<number, ProcessInfo> = new Map();
  verdicts: ReadonlyMap<number, Verdict> = new Map();
  /** Called after each change of state. */
  readonly listeners = new Set<(session: Session) => void>();
  /** Asks for a look at the machine soon. */
  poke: (delayMs?: number) => void = (): void => {};

  constructor(readonly options: RegistryOptions) {
    this.ledger = new Ledger(options.state);
    this.groups = options.groups;
  }

  log(event: LogEvent): void {
    logEvent(this.options.state, event);
  }

  profile(kind: string): AgentProfile {
    return this.options.profiles.find(({ name }) => name === kind) ?? this.options.profiles[0];
  }

  describe(sighting: Sighting): string {
    const unwrap: Unwrap = (script) =>
      this.options.profiles.map((one) => one.unwrap?.(script)).find((found) => found !== undefined);
    return describe(sighting, unwrap);
  }

  rules({ spare }: Pick<SessionRecord, 'spare'>): SpareRule[] {
    return [
      ...spare.map(ruleFromConfig),
      ...this.options.profiles.flatMap(({ daemons = [] }) => daemons),
      ...FOREIGN_KINDS.map((kind) => kind.spare),
      ...SPARE_LIST,
    ];
  }

  /** The session's groups, where the kernel enforces its caps. */
  groupsOf({ record }: Session): Groups | undefined {
    return record.grouped ? this.groups : undefined;
  }

  /** Whether a Job Object holds the session's processes, in place of a tag. */
  inJob({ record }: Session): boolean {
    return !!this.options.jobs?.of(record).has(0);
  }

  children({ record }: Session): Session[] {
    return [...this.sessions.values()].filter((other) => other.record.parent?.session === record.id);
  }

  add(record: SessionRecord): Session {
    const tagged = (): string | undefined => (record.tagged ? record.id : undefined);
    const session: Session = {
      record,
      profile: this.profile(record.kind),
      rules: this.rules(record),
      calls: new Calls(this.ledger.directory(record.id), tagged, () => this.poke(CALL_SETTLE_MS)),
      finished: [],
      verdicts: [],
      report: { stopped: [], spared: [], survived: [], notices: [] },
      said: new Set(),
      activeAt: Date.now(),
      sample: { at: 0, cpuMs: 0 },
      written: {},
    };
    this.sessions.set(record.id, session);
    // The launcher starts the agent in it. An agent that is running already can't safely be put in one.
    if (record.launcher) this.options.jobs?.open(record, 0);
    return session;
  }

  /** Takes over the records that another supervisor left. */
  recover(records: SessionRecord[] = this.ledger.load((id) => this.sessions.has(id))): void {
    for (const record of records.filter(({ id, realm }) => realm === this.ledger.realm && !this.sessions.has(id))) {
      if (record.state === 'ended') this.ledger.remove(record.id);
      else this.save(this.add(record));
      this.poke();
    }
  }

  /** Writes whatever has changed. What the disk refuses is tried again at the next call. */
  save(session: Session): boolean {
    const { record, written } = session;
    if (record.state === 'ended') return true;
    const text = JSON.stringify(record);
    if (text !== written.record) {
      if (!this.ledger.save(record)) return false;
      if (written.record === undefined) session.calls.watch();
      written.record = text;
    }
    const tagged = record.tagged && !this.inJob(session);
    const settings = wrapperSettings({ ...record, tagged }, this.options.mode, this.groupsOf(session)?.session(record));
    if (settings !== written.wrapper && hasAgent(record.state)) {
      attempt(() => {
        replaceFile(join(this.ledger.directory(record.id), 'wrapper'), settings);
        written.wrapper = settings;
      });
    }
    if (record.state === 'running' && written.agent !== record.agent.pid) {
      if (indexAgent(this.options.state, record.agent.pid, record.id)) written.agent = record.agent.pid;
    }
    return true;
  }

  /** Moves a session along its life cycle. Those nested in it end with it. */
  apply(session: Session, event: LifeEvent, reason: string = ''): void {
    const { record } = session;
    const state = nextState(record.state, event);
    if (state === record.state) return;
    Object.assign(record, { state, changedAt: Date.now(), reason });
    if (state === 'ended') {
      this.sessions.delete(record.id);
      session.verdicts = [];
      session.calls.close();
      this.ledger.remove(record.id);
      unindexAgent(this.options.state, record.agent.pid, record.id);
    } else this.save(session);
    if (state === 'stopping') {
      for (const child of this.children(session))
        this.apply(child, 'stop', `it is nested in session ${record.id}, which ended`);
    }
    for (const listener of this.listeners) listener(session);
    this.poke();
  }

  /** Reads the process table and judges it. Unless `full`, processes that were nobody's are taken as unchanged. */
  survey(full: boolean, earliest: number = Number.POSITIVE_INFINITY): void {
    const sessions = [...this.sessions.values()];
    const since = Math.min(earliest, ...sessions.map(({ record }) => record.since));
    const named = new Set(sessions.flatMap(({ record }) => [record.agent.pid, record.launcher?.pid]));
    this.processes = this.table.scan({ since, reread: (pid) => full || this.verdicts.has(pid) || named.has(pid) });
    this.verdicts = judge(this.processes, sessions.map(claimOf));
    for (const session of sessions) session.verdicts = [];
    for (const verdict of this.verdicts.values()) this.sessions.get(verdict.session)?.verdicts.push(verdict);
  }

  /** Whose a process is right now, judged from the process itself and never from what it says. */
  ownerOf(pid: number): { session: Session; verdict: Verdict } | undefined {
    const tagged = processes.tag(pid)?.session;
    // A supervisor that lost its directory may have only just written the record.
    if (tagged && tagged !== RELEASED && !this.sessions.has(tagged)) this.recover();
    if (this.sessions.size === 0) return undefined;
    for (const ancestor of lineage(pid)) this.table.forget(ancestor.pid);
    this.survey(false);
    const verdict = this.verdicts.get(pid);
    const session = verdict && this.sessions.get(verdict.session);
    return session && verdict.role !== 'spared' && verdict.role !== 'suspect' ? { session, verdict } : undefined;
  }
}

function claimOf({ record, rules, calls }: Session): Claim {
  const { id, agent, launcher, starter, since, tagged, gates, kept, known } = record;
  const wrappers = new Map(calls.running.map(({ wrapper, number }) => [wrapper?.pid ?? 0, number]));
  return { id, agent, launcher, starter, since, tagged, gates, kept, known, rules, wrappers };
}
