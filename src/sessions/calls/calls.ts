import { type CommandLine, readCommandLine } from '../../base/log/commands/command-line.js';
import type { ListedHold } from '../../base/protocol/messages/listing.js';
import { type Breach, decodeBreach, encodeBreach } from '../../engine/containment/breach.js';
import type { Account } from '../../engine/containment/containment.js';
import { explainBreach } from '../../engine/containment/explanation.js';
import type { Engine } from '../../engine/engine.js';
import { readMark } from '../../engine/marks.js';
import { callOf, sessionOf } from '../../engine/owner.js';
import { isCallHelper } from '../../system/call-helper.js';
import { printable } from '../../system/printable.js';
import { identify, isAlive } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { CallFiles } from './files.js';

export interface Call extends Account {
  number: number;
  /** Absent once the call has returned, though what it started may live on. */
  wrapper?: Identity;
  startedAt: number;
  endedAt?: number;
  status?: number;
  /** Held only until it has been put into words. */
  commandLine?: CommandLine;
  /** The harmless words, which may be logged. */
  command?: string;
  /** The fuller text, which stays in memory. */
  shownCommand?: string;
  /** The agent stopped it, by a timeout or an interrupt, and what it left has yet to be stopped. */
  interrupted: boolean;
  /** Set while it waits or is paused. */
  hold?: ListedHold;
  /** An earlier supervisor paused it, and did not live to resume it. */
  wasLeftPaused?: boolean;
  /** It has asked for a command to be kept, or a process of its own has been. Either has the call's priority for good. */
  hasKept?: boolean;
  breach?: Breach;
  /** It was stopped at the disk's floor. */
  filledDisk?: boolean;
  /** Whether the breach is in the log, and whether the agent has been or will be told. */
  logged: boolean;
  told: boolean;
}

/** How a notice names a call that has returned. */
export function earlierCommand({ command }: Call): string {
  return `an earlier command${command ? ` (${printable(command.slice(0, 60))})` : ''}`;
}

/** A call's command and variables, as its helper sends them. They stay in memory. */
export interface Announcement {
  argv: string[];
  /** Each is `NAME=value`. */
  env: string[];
}

export function commandLineOf({ argv, env }: Announcement): CommandLine {
  const entries = env.map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]);
  return { argv, env: Object.fromEntries(entries), isRunning: true };
}

/** An empty file is about to be written. One that stays empty for this long was made on a full disk. */
const EMPTY_FILE_MS = 10_000;

/** A file's times and a process's start come from different clocks, each of which moves in steps. */
const CLOCK_SLACK_MS = 50;

function newCall(number: number, startedAt: number): Call {
  const account: Account = { memory: 0, tasks: 0, cpuMs: 0, peakMemory: 0, peakTasks: 0 };
  return { number, startedAt, interrupted: false, logged: false, told: false, ...account };
}

/** The second line of `times` is the children's user and system time. */
function childrenCpuMs(text: string): number {
  const times = [...text.matchAll(/(\d+)m([\d.,]+)s/g)].slice(2);
  return Math.round(
    times.reduce((ms, [, m, s = '']) => ms + Number(m) * 60_000 + Number(s.replace(',', '.')) * 1000, 0),
  );
}

/** One session's calls, as their wrappers report them in files. native/record.h has the format. */
export class Calls {
  readonly all = new Map<number, Call>();
  #stopWatching: (() => void) | undefined;
  /** The commands that helpers have announced since the last refresh. Absent until one has. */
  #announced: Map<number, Announcement> | undefined;

  /** `onChange` must only schedule work: it runs while a command is starting. */
  constructor(
    private readonly session: { readonly id: string; readonly tagged: boolean },
    private readonly files: CallFiles,
    private readonly machine: Pick<Engine, 'source' | 'clock'>,
    private readonly onChange: () => void,
  ) {}

  get running(): Call[] {
    return [...this.all.values()].filter((call) => call.wrapper);
  }

  /** Takes a helper's word for its call's command. That command is waiting, so the work is left to `refresh`. */
  announce(number: number, announcement: Announcement): void {
    this.close();
    this.#announced ??= new Map();
    this.#announced.set(number, announcement);
  }

  /** For wrappers that do not announce their calls. Polling finds those anyway, so running out of watches is harmless. */
  watch(afresh: boolean): void {
    if (this.#announced) return;
    if (afresh) this.close();
    this.#stopWatching ??= this.files.watch((number) => {
      if (!this.all.has(number)) this.#discover(number);
      this.onChange();
    });
  }

  /** Reads which calls have started and which have ended. */
  refresh(): void {
    for (const number of new Set([...this.files.list(), ...this.all.keys()])) {
      const call = this.all.get(number) ?? this.#discover(number);
      if (call && call.endedAt === undefined) this.#readEnd(call);
      const announcement = this.#announced?.get(number);
      if (call && announcement) call.commandLine = commandLineOf(announcement);
    }
    this.#announced?.clear();
  }

  /** The call that a process names. It may have only just started, or been retired because a scan missed the process. */
  find(number: number): Call {
    const now = this.machine.clock.now();
    const call = this.all.get(number) ?? this.#discover(number) ?? { ...newCall(number, now), endedAt: now };
    this.all.set(number, call);
    return call;
  }

  /** Leaves the reason where the call's wrapper looks for it. */
  recordBreach(call: Call, breach: Breach, explanation: string = explainBreach(breach)): void {
    call.breach = breach;
    if (call.wrapper) this.files.append(call.number, `cap ${encodeBreach(breach)}\nsay ${explanation}`);
  }

  /** A pause is on record, so that the next supervisor can end it if this one and the helper are both killed. */
  notePause(call: Call, isPaused: boolean): void {
    if (this.all.has(call.number)) this.files.append(call.number, isPaused ? 'paused' : 'resumed');
  }

  /** Has the session's next call print the reason. */
  leaveNotice(subject: string, breach: Breach): void {
    this.files.appendNotice(explainBreach(breach, subject));
  }

  /** Has a running call print this line at its end. A call that is stopped whole then never gives the status 0. */
  explainEnd(call: Call, line: string, extent: 'whole' | 'part'): void {
    this.files.append(call.number, `cap ${extent === 'whole' ? 'stop' : 'none'}\nsay ${line}`);
  }

  /** Has the session's next call print this line. */
  leaveLine(line: string): void {
    this.files.appendNotice(line);
  }

  remove(call: Call): void {
    this.all.delete(call.number);
    this.files.remove(call.number);
  }

  close(): void {
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }

  #readEnd(call: Call): void {
    const { source, clock } = this.machine;
    // Liveness comes first: a wrapper that is dead now has written all that it will.
    const running = !!call.wrapper && isAlive(call.wrapper, source);
    const text = this.files.read(call.number) ?? '';
    const [, status, flags = ''] = /^end (\d+)(.*)\n/m.exec(text) ?? [];
    if (running && status === undefined) return;
    call.wrapper = undefined;
    call.status = status === undefined ? undefined : Number(status);
    call.endedAt = (status === undefined ? undefined : this.files.times(call.number)?.changedAt) ?? clock.now();
    call.cpuMs = Math.max(call.cpuMs, childrenCpuMs(text));
    call.breach ??= decodeBreach(/^cap (.*)/m.exec(text)?.[1] ?? '');
    call.told ||= flags.includes('told');
    // A lost file proves nothing, so only an intact one without an end line means that the wrapper was killed.
    const killed = text.startsWith('start ') && !source.stat(Number.parseInt(text.slice('start '.length), 10));
    call.interrupted = status === undefined ? killed : flags.includes('stopped');
  }

  /** The file names only a pid, which may have passed to another process if the wrapper was killed. */
  #identifyWrapper(pid: number, call: number, fileCreatedAt: number): Identity | undefined {
    const { source } = this.machine;
    const found = identify(pid, source);
    const mark = readMark(source, pid);
    if (!found || (this.session.tagged && sessionOf(mark) !== this.session.id)) return undefined;
    // The mark settles it even where the clock has been set since. A wrapper marks itself just after making its file.
    return callOf(mark) === call || source.startedAt(found.start) <= fileCreatedAt + CLOCK_SLACK_MS ? found : undefined;
  }

  #discover(number: number): Call | undefined {
    if (!Number.isInteger(number) || number <= 0) return undefined;
    const { source, clock } = this.machine;
    const text = this.files.read(number);
    const times = text === undefined ? undefined : this.files.times(number);
    if (text === undefined || !times || (!text && clock.now() - times.changedAt < EMPTY_FILE_MS)) return undefined;
    const call = newCall(number, times.createdAt);
    call.wasLeftPaused = text.lastIndexOf('\npaused\n') > text.lastIndexOf('\nresumed\n');
    const pid = Number(/^start (\d+)\n/.exec(text)?.[1]);
    if (pid && !text.includes('\nend ')) {
      const commandLine = readCommandLine(pid, source);
      call.wrapper = this.#identifyWrapper(pid, number, times.createdAt);
      if (call.wrapper && !isCallHelper(commandLine.argv)) call.commandLine = commandLine;
    }
    this.all.set(number, call);
    return call;
  }
}
