import type { ChildProcess } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { logEvent } from '../../log/events.js';
import { identify, processes } from '../../platform/processes.js';
import { RELEASED } from '../../platform/tag.js';
import type { Identity, ProcessStat, Tag } from '../../platform/types.js';
import { Escalation } from '../../sessions/escalation.js';
import { attempt } from '../../text/errors.js';
import type { Variables } from '../request.js';
import { removePipes } from './pipes.js';

const GRACE_MS = 1000;
const MAX_LOGGED = 20;
const POLL_MS = 50;

/** Started on demand by `gpg` and `op`, and then shared with every terminal. */
function isSharedAgent({ pid, name }: Pick<ProcessStat, 'pid' | 'name'>): boolean {
  return /^(gpg-agent|dirmngr|keyboxd|scdaemon)$/.test(name) || (name === 'op' && processes.argv(pid)[1] === 'daemon');
}

/** The processes of one probe. Each of the proofs is inherited, and covers a way to shed the others. */
export class Owner {
  readonly #tag: Tag = { session: RELEASED, call: randomInt(1, 1_000_000) };
  #leader: Identity | undefined;

  constructor(
    private readonly strays: Strays,
    readonly id: string = randomBytes(12).toString('hex'),
  ) {}

  /** `spawn` must make the child a session leader, and give it the marks as variables. */
  start<Child extends ChildProcess>(spawn: (marks: Variables) => Child): Child {
    const self = identify(process.pid);
    const own = processes.tag(process.pid);
    // Wearing the tag while spawning leaves the child no moment in which to fork untagged.
    const worn = self && own && processes.setTag(self, this.#tag);
    try {
      const child = spawn({ BERTH_PROBE: '1', BERTH_PROBE_ID: this.id });
      this.strays.running.add(this);
      this.#leader = child.pid ? (identify(child.pid) ?? { pid: child.pid, start: self?.start ?? 0 }) : undefined;
      if (this.#leader && !worn) processes.setTag(this.#leader, this.#tag);
      return child;
    } finally {
      if (worn) processes.setTag(self, own);
    }
  }

  /** Leaves whatever still runs alone. */
  release(): void {
    this.strays.running.delete(this);
  }

  /** Sends TERM now and KILL later. A daemon that `exported` points to is the session's to use, and stays. */
  stop(exported: Map<string, string> = new Map()): void {
    this.release();
    // An interactive shell ignores TERM, and a gentler end would run its exit hooks and save its history.
    if (this.#leader) processes.signal(this.#leader, 'SIGKILL');
    const pids = new Set([...exported].filter(([name]) => name.endsWith('_PID')).map(([, value]) => Number(value)));
    const socketOnly = exported.has('SSH_AUTH_SOCK') && !exported.has('SSH_AGENT_PID');
    const isWanted = ({ pid, name }: ProcessStat): boolean =>
      pids.has(pid) || isSharedAgent({ pid, name }) || (name === 'ssh-agent' && socketOnly);
    this.strays.stop(() => {
      const owned = new Map(this.#find().map((found) => [found.pid, found]));
      const isSpared = (found: ProcessStat | undefined, depth: number = 0): boolean =>
        !!found && depth < owned.size && (isWanted(found) || isSpared(owned.get(found.ppid), depth + 1));
      return [...owned.values()].filter((found) => found.pid !== this.#leader?.pid && !isSpared(found));
    });
  }

  #find(): ProcessStat[] {
    const leader = this.#leader;
    const recent = processes
      .pids()
      .flatMap((pid) => processes.stat(pid) ?? [])
      .filter(({ pid, start }) => pid !== process.pid && start >= (leader?.start ?? 0));
    // A session's number is free for reuse only after all its members have gone.
    const reused = recent.some(({ pid, start }) => pid === leader?.pid && start !== leader.start);
    return recent.filter(({ pid, sid }) => {
      const tag = leader && processes.tag(pid);
      if (tag?.session === RELEASED && tag.call === this.#tag.call) return true;
      if (leader && sid === leader.pid && !reused) return true;
      return processes.environment(pid, ['BERTH_PROBE_ID']).BERTH_PROBE_ID === this.id;
    });
  }
}

/** Stops what start-up files leave running. */
export class Strays {
  /** Holds one directory of pipes for each running probe, named by its id. */
  readonly directory: string;
  readonly running = new Set<Owner>();
  readonly #stopping = new Set<() => ProcessStat[]>();
  #recovered = false;

  constructor(private readonly stateDir: string) {
    this.directory = join(stateDir, 'probes');
  }

  begin(): Owner {
    this.recover();
    return new Owner(this);
  }

  /** A supervisor that was killed during a probe leaves a shell waiting on a pipe that nobody reads. */
  recover(): void {
    if (this.#recovered) return;
    this.#recovered = true;
    for (const id of attempt(() => readdirSync(this.directory)) ?? []) {
      removePipes(join(this.directory, id));
      new Owner(this, id).stop();
    }
  }

  stop(find: () => ProcessStat[]): void {
    const escalation = new Escalation(GRACE_MS);
    const advance = (): void => {
      if (!escalation.advance(attempt(find) ?? [])) return void setTimeout(advance, POLL_MS).unref();
      this.#stopping.delete(find);
      for (const { target, outcome } of [...escalation.signalled.values()].slice(0, MAX_LOGGED)) {
        const { pid, name } = target;
        // Only the name, since an rc may have put values on the command line.
        const message = `stopped ${name} (pid ${pid}) with ${outcome}: it was left running after asking for the shell's environment`;
        if (outcome !== 'denied')
          logEvent(this.stateDir, { event: 'stopped', pid, command: name, signal: outcome, message });
      }
    };
    this.#stopping.add(find);
    advance();
  }

  /** The process is about to exit, so the grace period is over. */
  close(): void {
    for (const owner of this.running) owner.stop();
    for (const find of this.#stopping) for (const found of attempt(find) ?? []) processes.signal(found, 'SIGKILL');
  }
}
