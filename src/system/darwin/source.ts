import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { killByPid } from '../kill.js';
import { addressOf } from '../serving.js';
import { streamsAmong } from '../streams.js';
import type {
  Channel,
  Delivery,
  MachineMemory,
  ProcessSource,
  ProcessStat,
  Serving,
  Stream,
  Writes,
} from '../types.js';
import { channelsAmong, openFilesOf, serversAmong } from './connections.js';
import { cString, DESCRIPTOR, type Kernel, KINFO_PROC, TASK_INFO, UNIQUE_IDS, USAGE, WRITES } from './kernel.js';
import { CALL_DESCRIPTOR, portableMarks } from './marks.js';
import { machineMemory } from './memory.js';
import { netstat } from './netstat.js';
import { withMarksOfBirthParent } from './orphans.js';

const [SSTOP, SZOMB] = [4, 5];
const NO_DEVICE = -1;

function terminalOf(info: Buffer): ProcessStat['terminal'] {
  if (info.readInt32LE(KINFO_PROC.terminal) === NO_DEVICE) return 'none';
  const inFront = info.readInt32LE(KINFO_PROC.terminalGroup) === info.readInt32LE(KINFO_PROC.group);
  return inFront ? 'foreground' : 'background';
}

/** macOS's processes. A `start` is in microseconds since 1970, fixed at the fork. */
export function darwinSource(kernel: Kernel): ProcessSource {
  let tickMs: number | undefined;

  function stat(pid: number): ProcessStat | undefined {
    const info = pid > 0 ? kernel.process(pid) : undefined;
    if (!info || info[KINFO_PROC.state] === SZOMB) return undefined;
    const usage = kernel.usage(pid);
    const used = (offset: number): number => Number(usage?.readBigUInt64LE(offset) ?? 0);
    const ticks = used(USAGE.user) + used(USAGE.system) + used(USAGE.childUser) + used(USAGE.childSystem);
    tickMs ??= kernel.tick() / 1e6;
    return {
      pid,
      start: Number(info.readBigInt64LE(KINFO_PROC.seconds)) * 1e6 + info.readInt32LE(KINFO_PROC.microseconds),
      ppid: info.readInt32LE(KINFO_PROC.ppid),
      sid: kernel.session(pid),
      name: cString(info, KINFO_PROC.name),
      stopped: info[KINFO_PROC.state] === SSTOP,
      terminal: terminalOf(info),
      threads: kernel.task(pid)?.readInt32LE(TASK_INFO.threads) ?? 1,
      // Not the resident size, which stays small while a runaway's pages are compressed and swapped.
      rss: used(USAGE.footprint),
      cpuMs: Math.round(ticks * tickMs),
    };
  }

  const marks = portableMarks({
    strings: (pid): Buffer | undefined => kernel.strings(pid),
    callFile(pid): string | undefined {
      const open = kernel.descriptor(pid, CALL_DESCRIPTOR);
      return open && cString(open, DESCRIPTOR.path);
    },
  });

  return {
    ...marks,
    environment: withMarksOfBirthParent(kernel, marks.environment),
    realm: (): string => `darwin ${kernel.boot()}`,
    pids: (): number[] => kernel.pids().sort((a, b) => a - b),
    stat,
    gone: (pid): boolean => killByPid(pid, 0) === 'gone' || kernel.process(pid)?.[KINFO_PROC.state] === SZOMB,
    startedAt: (start): number => Math.round(start / 1000),
    // The footprint leaves out clean file pages, and charges shared memory to its owner alone.
    proportionalMemory: (pid): number | undefined => stat(pid)?.rss,
    machineMemory: (): MachineMemory | undefined => machineMemory(kernel),
    signal({ pid, start }, name): Delivery {
      // The version is read before the start time is checked, so it can't be that of a later process with this pid.
      const version = kernel.uniqueIds(pid)?.readInt32LE(UNIQUE_IDS.version);
      const isSame = (): boolean => stat(pid)?.start === start;
      if (!isSame()) return 'gone';
      if (version !== undefined && kernel.signalVersion(pid, version, constants.signals[name])) return 'sent';
      // An exec changes the version too, and older systems have no such call.
      return isSame() ? killByPid(pid, name) : 'gone';
    },
    servers: (pids): Map<number, Serving> => serversAmong(openFilesOf(pids)),
    listeners: (): string[] => netstat().flatMap(({ state, local }) => (state === 'listening' ? addressOf(local) : [])),
    // HUP is signal 1, and so the mask's lowest bit.
    ignoresHangup: (pid): boolean => !!((kernel.process(pid)?.readUInt32LE(KINFO_PROC.ignoredSignals) ?? 0) & 1),
    channels: (pids): Map<number, Channel[]> => channelsAmong(openFilesOf(pids)),
    streams: (pids): Map<number, Stream[]> => streamsAmong(channelsAmong(openFilesOf(pids))),
    writes(pid): Writes | undefined {
      const usage = kernel.writes(pid);
      if (!usage) return undefined;
      // Logical writes are counted as a file's pages change, and the others as a flush stores them.
      const toDisk = Number(usage.readBigUInt64LE(WRITES.logical) + usage.readBigUInt64LE(WRITES.stored));
      return { toDisk, toAnything: toDisk, awaitsDisk: (): boolean => false, changedFileSince: (): boolean => false };
    },
    peerPid(socket): number | undefined {
      const fd = (socket as Socket & { _handle?: { fd?: number } })._handle?.fd;
      return (fd !== undefined && kernel.peer(fd)) || undefined;
    },
  };
}
