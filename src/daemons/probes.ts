import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { logEvent } from '../base/log/events.js';
import type { DaemonClaim } from '../engine/claims.js';
import type { StopTarget } from '../engine/enforcer.js';
import type { Engine } from '../engine/engine.js';
import { readMark, setMark } from '../engine/marks.js';
import { killOwnProcess } from '../engine/reaper.js';
import type { ProcessInfo } from '../engine/table.js';
import { bestEffort, DENIED, DISK_FULL, MISSING } from '../system/errors.js';
import { listIfPresent } from '../system/files.js';
import { identify } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { type Daemon, DaemonLifeCycle } from './life-cycle.js';

/** Every process of a probe inherits this variable, and the process table must read it. */
export const PROBE_ID_VARIABLE = 'BERTH_PROBE_ID';
const GRACE_MS = 1000;

/** These are started on demand by `gpg` and `op`, and then shared with every terminal. */
function isSharedAgent({ name, argv }: ProcessInfo): boolean {
  return /^(gpg-agent|dirmngr|keyboxd|scdaemon)$/.test(name) || (name === 'op' && argv[1] === 'daemon');
}

/** A daemon that an exported variable points to is the session's to use. */
function wantedBy(exported: ReadonlyMap<string, string>): (candidate: ProcessInfo) => boolean {
  const pids = new Set([...exported].filter(([name]) => name.endsWith('_PID')).map(([, value]) => Number(value)));
  const socketOnly = exported.has('SSH_AUTH_SOCK') && !exported.has('SSH_AGENT_PID');
  return (candidate): boolean =>
    pids.has(candidate.pid) || isSharedAgent(candidate) || (candidate.name === 'ssh-agent' && socketOnly);
}

/** One run of the user's shell, or of a tool such as direnv, with all that it starts. */
export interface Probe extends Daemon {
  readonly id: string;
  leader?: Identity;
  /** Which of its processes are to stay. Until it has answered, that is not known, and nothing of it is claimed. */
  isWanted?(candidate: ProcessInfo): boolean;
}

/** The probes' policy: what start-up files leave running is stopped as soon as the shell has answered. */
export class Probes extends DaemonLifeCycle<Probe> {
  /** Holds one directory of pipes for each running probe, named by its id. They are a probe's only record. */
  readonly directory: string;
  #hasRecovered = false;

  constructor(
    private readonly stateDir: string,
    engine: Engine,
  ) {
    super('probe', { engine });
    this.directory = join(stateDir, 'probes');
  }

  override get live(): Probe[] {
    return this.all.filter(({ isWanted }) => isWanted);
  }

  get running(): Probe[] {
    return this.all.filter(({ isWanted }) => !isWanted);
  }

  /** The caller must end the probe, with `stop`, or with `remove` to leave whatever still runs alone. */
  begin(id: string = randomBytes(12).toString('hex'), mark: number = this.unusedMark()): Probe {
    this.recover();
    return this.enter({ id, record: { mark }, family: [] });
  }

  /** `spawn` must make the child a session leader, and give it the marks as variables. */
  start<Child extends ChildProcess>(probe: Probe, spawn: (marks: Record<string, string>) => Child): Child {
    const { source } = this.engine;
    const self = identify(process.pid, source);
    const own = readMark(source, process.pid);
    // Wearing the mark while spawning leaves the child no moment in which to fork unmarked.
    const worn = self && own && setMark(source, self, this.ownerOf(probe));
    try {
      const child = spawn({ BERTH_PROBE: '1', [PROBE_ID_VARIABLE]: probe.id });
      if (child.pid) probe.leader = identify(child.pid, source) ?? { pid: child.pid, start: self?.start ?? 0 };
      if (probe.leader && !worn) this.confine(probe, [probe.leader]);
      return child;
    } finally {
      if (worn) setMark(source, self, own);
    }
  }

  /** Stops what it left running, but for the daemons that `exported` points to. */
  stop(probe: Probe, exported: ReadonlyMap<string, string> = new Map()): void {
    probe.isWanted = wantedBy(exported);
    // An interactive shell ignores TERM, and a gentler end would run its exit hooks and save its history.
    if (probe.leader) killOwnProcess(this.engine.source, probe.leader);
    void this.engine.enforcer.stop(this.stopAction(probe, { kind: 'left-by-probe' }));
  }

  /** The directory goes first, in one step: a late `>>` to a pipe that was merely unlinked would put values in a file. */
  removePipes(id: string): void {
    const [directory, refusals] = [join(this.directory, id), [...MISSING, ...DENIED, ...DISK_FULL]];
    bestEffort(refusals, () => renameSync(directory, `${directory}.gone`));
    bestEffort(refusals, () => rmSync(`${directory}.gone`, { recursive: true, force: true }));
  }

  /** A supervisor that was killed during a probe leaves a shell waiting on a pipe that nobody reads. */
  recover(): void {
    if (this.#hasRecovered) return;
    this.#hasRecovered = true;
    for (const id of listIfPresent(this.directory)) {
      this.removePipes(id);
      this.stop(this.begin(id));
    }
  }

  /** The supervisor is about to exit, so the grace period is over. */
  close(): void {
    for (const probe of this.running) this.stop(probe);
    this.engine.enforcer.killNow(this.all.map((probe) => this.ownerOf(probe)));
  }

  protected claimOf(probe: Probe): DaemonClaim {
    const { leader, family, id, isWanted } = probe;
    return {
      kind: 'daemon',
      owner: this.ownerOf(probe),
      leader,
      since: leader?.start ?? 0,
      known: family,
      secret: { name: PROBE_ID_VARIABLE, value: id },
      outlastsLeader: true,
      spares: (candidate): boolean => !!isWanted?.(candidate),
    };
  }

  protected stopTerms(probe: Probe): Omit<StopTarget, 'owner'> {
    return {
      graceMs: GRACE_MS,
      // Only the name is logged, since an rc may have put values on the command line.
      describe: ({ name }): string => name,
      log: (entry): void => {
        if (!probe.leader || entry.pid !== probe.leader.pid) logEvent(this.stateDir, entry);
      },
      onStopped: (): void => this.remove(probe),
    };
  }
}
