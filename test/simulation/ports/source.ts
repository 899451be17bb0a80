import type { ProcessSource } from '../../../src/system/source.js';
import type { Identity, ProcessStat, Serving, Stream } from '../../../src/system/types.js';
import { checkSignal } from '../invariants/signals.js';
import { DISK, freeDisk, freeMemory, MEMORY } from '../model/load.js';
import { type Process, TICK_MS } from '../model/machine.js';
import type { World } from '../model/world.js';
import { type Port, stepped } from './step.js';

export const REALM = 'model';

export function findProcess({ machine }: World, { pid, start }: Identity): Process | undefined {
  const found = machine.processes.get(pid);
  return found?.start === start ? found : undefined;
}

export function deliver(world: World, target: Process, signal: NodeJS.Signals | 'cgroup.kill'): void {
  world.note(signal, target);
  checkSignal(world, target, signal);
  if (signal === 'SIGSTOP' || signal === 'SIGCONT') target.stopped = signal === 'SIGSTOP';
  else if (signal !== 'SIGTERM' || target.onTerm === 'exit') world.exit(target);
  else if (target.onTerm === 'clean-up') world.fork('clean-up', target);
}

function statOf({ pid, start, ppid, sid, argv, busySince, stopped = false, load }: Process, now: number): ProcessStat {
  const cpuMs = now - (busySince ?? now);
  return {
    pid,
    start,
    ppid,
    sid,
    name: argv[0],
    stopped,
    terminal: 'none',
    threads: 1,
    rss: load?.memory.taken ?? 0,
    cpuMs,
  };
}

function serversAmong({ machine }: World, pids: readonly number[]): Map<number, Serving> {
  const servers = machine.all.filter(({ pid, clients }) => clients && pids.includes(pid));
  const clientsOf = ({ clients = [] }: Process) =>
    clients.filter(({ alive }) => alive).map(({ pid }) => (pids.includes(pid) ? pid : 'outside'));
  return new Map(
    servers.map((server) => [
      server.pid,
      { ports: [server.pid], clients: clientsOf(server), addresses: [], open: [], closed: [] },
    ]),
  );
}

function streamsOf({ machine }: World, pids: readonly number[]): Map<number, Stream[]> {
  const streams = new Map(pids.map((pid): [number, Stream[]] => [pid, []]));
  for (const { pid, pipesTo } of machine.all) {
    if (!pipesTo?.alive) continue;
    streams.get(pid)?.push({ fd: 1, kind: 'pipe', id: String(pid) });
    streams.get(pipesTo.pid)?.push({ fd: 0, kind: 'pipe', id: String(pid) });
  }
  return streams;
}

const MOUNTS = [{ path: '/', volume: 'disk', inMemory: false }];

function modelDisks(world: World): ProcessSource['disks'] {
  const loadOf = (pid: number) => world.machine.processes.get(pid)?.load;
  return {
    mounts: () => MOUNTS,
    spaceAt: () => ({ total: DISK.total, free: freeDisk(world) }),
    openForWriting(pid) {
      const load = loadOf(pid);
      return load ? [{ id: `${pid} ${load.since}`, path: `/${pid}`, size: load.disk.taken, bornAt: load.since }] : [];
    },
    written() {},
    printing: () => [],
  };
}

/** The model machine as the engine reads it. */
export function modelSource(port: Port): ProcessSource {
  const { world } = port;
  const { machine } = world;
  const { processes } = machine;
  const hasTags = world.marks !== 'portable';
  const readable = (pid: number) => {
    const found = processes.get(pid);
    return found && found.execEndsAt <= machine.now ? found : undefined;
  };
  return {
    realm: () => REALM,
    isOtherBoot: () => false,
    startedAt: (start) => start * TICK_MS,
    cgroup: () => undefined,
    proportionalMemory: () => undefined,
    coreCount: () => 4,
    raiseNice() {},
    anonymousMemory: ({ rss }) => rss,
    mayHoldSocket: () => false,
    machineMemory: () => ({ total: MEMORY.total, available: freeMemory(world), swapFree: 0, swapUsed: 0 }),
    disks: modelDisks(world),
    peerPid: () => undefined,
    workingDirectory: () => undefined,
    programPath: () => undefined,
    listeners: () => [],
    ...stepped(port, {
      pids() {
        world.scans++;
        return [...processes.keys()].sort((a, b) => a - b);
      },
      stat(pid: number) {
        const found = processes.get(pid);
        return found && statOf(found, machine.now);
      },
      gone: (pid: number) => !processes.has(pid),
      argv: (pid: number) => readable(pid)?.argv ?? [],
      environment: (pid: number) => readable(pid)?.env ?? {},
      servers: (pids: readonly number[]) => serversAmong(world, pids),
      streams: (pids: readonly number[]) => streamsOf(world, pids),
      tag: (pid: number) => processes.get(pid)?.tag,
      setTag(identity: Identity, tag: Process['tag']) {
        const found = hasTags && findProcess(world, identity);
        if (found) found.tag = tag;
        return !!found;
      },
      pulse: () => (hasTags ? { lastPid: machine.lastPid, memory: 0, tasks: processes.size } : undefined),
      signal(identity: Identity, signal: NodeJS.Signals) {
        const found = findProcess(world, identity);
        if (found) deliver(world, found, signal);
        return found ? 'sent' : 'gone';
      },
    }),
  };
}
