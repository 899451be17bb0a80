import { appendFileSync, type FSWatcher, readdirSync, statSync, unlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { type Breach, decodeBreach, encodeBreach } from '../limits/breach.js';
import { readText } from '../platform/files.js';
import { identify, isAlive, processes } from '../platform/processes.js';
import type { Identity } from '../platform/types.js';
import { attempt } from '../text/errors.js';
import { type Sighting, sight } from './describe.js';

export interface Call {
  number: number;
  /** Absent once the call has returned, though what it started may live on. */
  wrapper?: Identity;
  startedAt: number;
  endedAt?: number;
  status?: number;
  /** Held only until it has been turned into `command`. A call of a few milliseconds can end unseen. */
  sighting?: Sighting;
  command?: string;
  /** The agent stopped it, by a timeout or an interrupt. */
  interrupted: boolean;
  breach?: Breach;
  /** Whether the breach is in the log, and whether the agent has been or will be told. */
  logged: boolean;
  told: boolean;
  memory: number;
  tasks: number;
  cpuMs: number;
  peakMemory: number;
  peakTasks: number;
  /** Forks that the kernel had refused it at the last look. */
  refusals: number;
  /** Whether the watchdog has lowered its priority. */
  yielded?: boolean;
  /** Watches its cgroup's events. */
  watcher?: FSWatcher;
}

const MAX_NOTICE_BYTES = 4096;

function newCall(number: number, startedAt: number): Call {
  const counters = { memory: 0, tasks: 0, cpuMs: 0, peakMemory: 0, peakTasks: 0, refusals: 0 };
  return { number, startedAt, interrupted: false, logged: false, told: false, ...counters };
}

/** The second line of `times` is the children's user and system time. */
function childrenCpuMs(text: string): number {
  const times = [...text.matchAll(/(\d+)m([\d.,]+)s/g)].slice(2);
  return Math.round(
    times.reduce((ms, [, m, s = '']) => ms + Number(m) * 60_000 + Number(s.replace(',', '.')) * 1000, 0),
  );
}

/** One session's calls, as their wrappers report them in files. shell/call.sh has the format. */
export class Calls {
  readonly all = new Map<number, Call>();
  #watcher: FSWatcher | undefined;

  /** `onChange` must only schedule work: it runs while a command is starting. */
  constructor(
    private readonly directory: string,
    private readonly tagged: () => string | undefined,
    private readonly onChange: () => void,
  ) {}

  get running(): Call[] {
    return [...this.all.values()].filter((call) => call.wrapper);
  }

  /** Polling finds the calls anyway, so running out of watches costs only the commands of short ones. */
  watch(): void {
    this.#watcher?.close();
    this.#watcher = attempt(() =>
      watch(join(this.directory, 'calls'), { persistent: false }, (event, name) => {
        if (event === 'change' && name && !this.all.has(Number(name))) this.#read(Number(name), false);
        if (event === 'change') this.onChange();
      }).on('error', () => {}),
    );
  }

  refresh(): void {
    const listed = attempt(() => readdirSync(join(this.directory, 'calls')).map(Number)) ?? [];
    for (const number of new Set([...listed, ...this.all.keys()])) {
      if (this.all.get(number)?.endedAt === undefined) this.#read(number, true);
    }
  }

  /** The call that a process names. It may have only just started, or been retired because a scan missed the process. */
  find(number: number): Call {
    const call = this.all.get(number) ??
      this.#discover(number) ?? { ...newCall(number, Date.now()), endedAt: Date.now() };
    this.all.set(number, call);
    return call;
  }

  /** Leaves the reason where the call's wrapper looks for it. */
  recordBreach(call: Call, breach: Breach): void {
    call.breach = breach;
    if (call.wrapper) attempt(() => appendFileSync(this.#file(call.number), `cap ${encodeBreach(breach)}\n`));
  }

  /** Has the session's next call print the reason. */
  leaveNotice(subject: string, breach: Breach): void {
    const file = join(this.directory, 'notices');
    if ((attempt(() => statSync(file).size) ?? 0) > MAX_NOTICE_BYTES) return;
    attempt(() => appendFileSync(file, `${encodeBreach(breach)} ${subject}\n`, { mode: 0o600 }));
  }

  remove(call: Call): void {
    call.watcher?.close();
    this.all.delete(call.number);
    attempt(() => unlinkSync(this.#file(call.number)));
  }

  close(): void {
    this.#watcher?.close();
    for (const call of this.all.values()) call.watcher?.close();
  }

  #file(number: number): string {
    return join(this.directory, 'calls', String(number));
  }

  #read(number: number, conclude: boolean): void {
    if (!Number.isInteger(number) || number <= 0) return;
    const call = this.all.get(number) ?? this.#discover(number);
    if (!call || !conclude) return;
    // Liveness first: a wrapper that is dead now has written all that it will.
    const running = !!call.wrapper && isAlive(call.wrapper);
    const text = readText(this.#file(number)) ?? '';
    const [, status, flags = ''] = /^end (\d+)(.*)\n/m.exec(text) ?? [];
    if (running && status === undefined) return;
    call.wrapper = undefined;
    call.status = status === undefined ? undefined : Number(status);
    call.endedAt = (status && attempt(() => statSync(this.#file(number)).mtimeMs)) || Date.now();
    call.cpuMs = Math.max(call.cpuMs, childrenCpuMs(text));
    call.breach ??= decodeBreach(/^cap (.*)/m.exec(text)?.[1] ?? '');
    call.told ||= flags.includes('told');
    // A lost file proves nothing, so only an intact one without an end line means that the wrapper was killed.
    const killed = text.startsWith('start ') && !processes.stat(Number.parseInt(text.slice(6), 10));
    call.interrupted = status === undefined ? killed : flags.includes('stopped');
  }

  #discover(number: number): Call | undefined {
    const file = this.#file(number);
    const text = readText(file);
    const found = text === undefined ? undefined : attempt(() => statSync(file));
    // An empty file is about to be written, unless the disk is full.
    if (!found || (!text && Date.now() - found.mtimeMs < 10_000)) return undefined;
    const call = newCall(number, found.birthtimeMs || found.mtimeMs);
    const pid = Number(/^start (\d+)\n/.exec(text ?? '')?.[1]);
    if (pid && !text?.includes('\nend ')) {
      const sighting = sight(pid);
      const session = this.tagged();
      if (!session || processes.tag(pid)?.session === session) call.wrapper = identify(pid);
      if (call.wrapper) call.sighting = sighting;
    }
    this.all.set(number, call);
    return call;
  }
}
