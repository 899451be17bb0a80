import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { logEvent } from '../../base/log/events.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import type { Engine, Participant } from '../../engine/engine.js';
import { newMark, readMark, setMark } from '../../engine/marks.js';
import type { DaemonOwner } from '../../engine/owner.js';
import { killOwnProcess, type Outcome } from '../../engine/reaper.js';
import type { ProcessInfo } from '../../engine/table.js';
import { attempt } from '../../system/errors.js';
import { identify } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { Variables } from '../request.js';
import { removePipes } from './pipes.js';

/** Every process of a probe inherits this variable, and the process table must read it. */
export const PROBE_ID_VARIABLE = 'BERTH_PROBE_ID';
const GRACE_MS = 1000;
const MAX_LOGGED = 20;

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
export class Probe {
  readonly owner: DaemonOwner = { kind: 'probe', mark: newMark() };
  leader: Identity | undefined;

  constructor(
    private readonly probes: Probes,
    readonly id: string = randomBytes(12).toString('hex'),
  ) {}

  /** `spawn` must make the child a session leader, and give it the marks as variables. */
  start<Child extends ChildProcess>(spawn: (marks: Variables) => Child): Child {
    const { source } = this.probes.engine;
    const self = identify(process.pid, source);
    const own = readMark(source, process.pid);
    // Wearing the mark while spawning leaves the child no moment in which to fork unmarked.
    const worn = self && own && setMark(source, self, this.owner);
    try {
      const child = spawn({ BERTH_PROBE: '1', [PROBE_ID_VARIABLE]: this.id });
      this.probes.running.add(this);
      this.leader = child.pid
        ? (identify(child.pid, source) ?? { pid: child.pid, start: self?.start ?? 0 })
        : undefined;
      if (this.leader && !worn) setMark(source, this.leader, this.owner);
      return child;
    } finally {
      if (worn) setMark(source, self, own);
    }
  }

  /** Leaves whatever still runs alone. */
  release(): void {
    this.probes.running.delete(this);
  }

  /** Stops what it left running, but for the daemons that `exported` points to. */
  stop(exported: ReadonlyMap<string, string> = new Map()): void {
    this.release();
    this.probes.stop(this, wantedBy(exported));
  }
}

/** The probes' part in a pass: it claims what start-up files have left running, until the reaper has stopped that. */
export class Probes implements Participant {
  /** Holds one directory of pipes for each running probe, named by its id. */
  readonly directory: string;
  readonly running = new Set<Probe>();
  readonly #stopping = new Set<DaemonClaim>();
  #recovered = false;

  constructor(
    private readonly stateDir: string,
    readonly engine: Engine,
  ) {
    this.directory = join(stateDir, 'probes');
  }

  claims(): DaemonClaim[] {
    return [...this.#stopping];
  }

  remember({ judgement }: Survey): void {
    for (const claim of this.#stopping) claim.known = judgement.familyOf(claim.owner);
  }

  begin(): Probe {
    this.recover();
    return new Probe(this);
  }

  /** A supervisor that was killed during a probe leaves a shell waiting on a pipe that nobody reads. */
  recover(): void {
    if (this.#recovered) return;
    this.#recovered = true;
    for (const id of attempt(() => readdirSync(this.directory)) ?? []) {
      removePipes(join(this.directory, id));
      new Probe(this, id).stop();
    }
  }

  stop({ owner, leader, id }: Pick<Probe, 'owner' | 'leader' | 'id'>, isWanted: DaemonClaim['spares']): void {
    const { engine } = this;
    // An interactive shell ignores TERM, and a gentler end would run its exit hooks and save its history.
    if (leader) killOwnProcess(engine.source, leader);
    const claim: DaemonClaim = {
      kind: 'daemon',
      owner,
      leader,
      since: leader?.start ?? 0,
      known: [],
      secret: { name: PROBE_ID_VARIABLE, value: id },
      outlastsLeader: true,
      spares: isWanted,
    };
    this.#stopping.add(claim);
    const onDone = (outcome: Outcome): void => {
      this.#stopping.delete(claim);
      this.#log(outcome.stopped.filter(({ process: stray }) => stray.pid !== leader?.pid));
    };
    void engine.reaper.stop({ owner, graceMs: GRACE_MS, onDone });
    engine.wake(0);
  }

  /** The supervisor is about to exit, so the grace period is over. */
  close(): void {
    for (const probe of this.running) probe.stop();
    const owners = this.claims().map(({ owner }) => owner);
    if (owners.length === 0) return;
    const survey = this.engine.census.survey({ fresh: owners });
    for (const owner of owners) this.engine.reaper.killNow(owner, survey);
  }

  #log(stopped: Outcome['stopped']): void {
    for (const {
      process: { pid, name },
      signal,
    } of stopped.slice(0, MAX_LOGGED)) {
      // Only the name is logged, since an rc may have put values on the command line.
      const message = `stopped ${name} (pid ${pid}) with ${signal}: it was left running after asking for the shell's environment`;
      logEvent(this.stateDir, { event: 'stopped', pid, command: name, signal, message });
    }
  }
}
