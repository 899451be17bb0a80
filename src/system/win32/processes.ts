import { constants } from 'node:os';
import { bestEffort } from '../errors.js';
import type { Processes } from '../interface/processes.js';
import { killByPid } from '../kill.js';
import { orUnknown } from '../reading.js';
import { RELEASED } from '../tag.js';
import type { Delivery, Identity, ProcessStat, Tag } from '../types.js';
import { type Handle, kernel32, PROCESS, SYNCHRONIZE, withProcess } from './api.js';
import { splitCommandLine } from './command-line.js';
import { hasExited, listProcesses, programName, readCommandLine, readStat, readVariables } from './inspect.js';
import { Job } from './job.js';
import { decodeBlock } from './variables.js';

const terminate = kernel32('int TerminateProcess(intptr_t process, uint32_t status)');

/** Set for a command that must outlive the job it is born in. */
export const KEPT_VARIABLE = 'BERTH_KEPT';
const MARKERS = ['BERTH_SESSION', 'BERTH_CALL', 'BERTH_BROKER_SOCKET', KEPT_VARIABLE];
const LISTING_MS = 100;
const WATCH = PROCESS.query | SYNCHRONIZE;

let listing = { at: Number.NEGATIVE_INFINITY, processes: new Map<number, ProcessStat>() };

function listed(maxAgeMs: number): Map<number, ProcessStat> {
  if (performance.now() - listing.at >= maxAgeMs) listing = { processes: listProcesses(), at: performance.now() };
  return listing.processes;
}

/** It ends with its last client, and stopping it would end them all, kept ones too. */
export function isConsoleHost(name: string): boolean {
  return /^(conhost|OpenConsole)$/i.test(name);
}

function stat(pid: number): ProcessStat | undefined {
  return bestEffort([], () => {
    const found = withProcess(pid, WATCH, (handle) => (hasExited(handle) ? null : readStat(pid, handle)));
    if (found !== undefined) return found ?? undefined;
    // Pids are reused within seconds, often by a service that refuses to be opened, and that must not pass for life.
    return (listed(LISTING_MS).has(pid) && !isFree(pid) && listed(LISTING_MS).get(pid)) || undefined;
  });
}

function isFree(pid: number): boolean {
  return killByPid(pid, 0) === 'gone';
}

function inspect<T>(pid: number, read: (handle: Handle) => T): T | undefined {
  return bestEffort([], () => withProcess(pid, PROCESS.query | PROCESS.readMemory, read));
}

function argv(pid: number): string[] {
  return splitCommandLine(inspect(pid, readCommandLine) ?? '');
}

function environment(pid: number, names?: readonly string[]): Record<string, string> {
  return inspect(pid, (handle) => decodeBlock(readVariables(handle), names)) ?? {};
}

/** The job proves the session. Variables only say which call, or free a process that could not be born outside. */
function tag(pid: number): Tag | undefined {
  const place = (handle: Handle): [Job | undefined, string] => [Job.around(handle), programName(handle)];
  // Wine wants the full right for this, and a hardened process grants only the limited one.
  const [job, name = ''] = withProcess(pid, PROCESS.queryAll, place) ?? withProcess(pid, PROCESS.query, place) ?? [];
  if (isConsoleHost(name)) return { session: RELEASED, call: 0 };
  if (!job) return undefined;
  const env = environment(pid, MARKERS);
  // Call 0 would free a broker's processes from their broker too.
  if (!env.BERTH_SESSION && env[KEPT_VARIABLE]) return { session: RELEASED, call: env.BERTH_BROKER_SOCKET ? 1 : 0 };
  const { session, call } = job.tag;
  return { session, call: call || (env.BERTH_SESSION === session && Number(env.BERTH_CALL)) || 0 };
}

/** Windows can't ask one console process to stop, so TERM ends it as KILL does. */
function signal({ pid, start }: Identity, name: NodeJS.Signals): Delivery {
  const delivery = withProcess(pid, WATCH | PROCESS.terminate, (handle): Delivery => {
    if (hasExited(handle) || readStat(pid, handle)?.start !== start) return 'gone';
    // It fails only for a process that is exiting already.
    if (name === 'SIGTERM' || name === 'SIGKILL') terminate(handle, 128 + constants.signals[name]);
    return 'sent';
  });
  return delivery ?? (stat(pid)?.start === start ? 'denied' : 'gone');
}

/** Windows' processes. A `start` is the creation time in microseconds since 1970, so it holds across boots. */
export const processes: Processes = {
  realm: (): string => 'win32',
  isOtherBoot: (): boolean => false,
  pids: () => orUnknown(() => [...listed(0).keys()]),
  stat,
  gone: (pid): boolean => !(pid > 0) || pid % 4 !== 0 || (withProcess(pid, SYNCHRONIZE, hasExited) ?? isFree(pid)),
  startedAt: (start): number => Math.round(start / 1000),
  argv,
  environment,
  workingDirectory: (): undefined => undefined,
  programPath: (pid): string | undefined => argv(pid)[0],
  tag,
  // A running Node has a kill-on-close job of its own. One nested in that would pull its detached children in too.
  setTag: (): boolean => false,
  cgroup: (): undefined => undefined,
  isNeighbour: (pid): boolean => killByPid(pid, 0) === 'sent',
  isSandboxed: (): boolean => false,
  signal,
  hasSignals: false,
  peerPid: (): undefined => undefined,
};
