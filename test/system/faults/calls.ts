// One row for each call in the System interface: how it fails, and which check of the self-test catches that.
// A fault that no check is named for must be shown to stop nothing.
import { UNKNOWN } from '../../../src/system/reading.js';
import type { CheckName } from '../../../src/system/self-test/protections.js';

export const THROWS = Symbol('throws');

export interface Row {
  /** What the call gives when it fails. One that has no such value throws. */
  gives: unknown;
  failure?: CheckName;
  /** Each figure in the result is ten times too high. */
  tenfold?: CheckName;
  /** On macOS the call gives nothing even when all is well. */
  isCaughtOnlyOnLinux?: true;
  /** Berth can't do its work without this call, so another fault beside it would never be met. */
  isTriedAlone?: true;
}

const gives = (value: unknown, failure?: CheckName, tenfold?: CheckName): Row => ({ gives: value, failure, tenfold });
const throws = gives(THROWS);
const vital: Row = { gives: THROWS, isTriedAlone: true };

export const CALLS: Record<string, Row> = {
  'processes.realm': gives(THROWS, 'listing'),
  'processes.isOtherBoot': gives(true, 'listing'),
  'processes.pids': gives(UNKNOWN, 'listing', 'listing'),
  'processes.stat': gives(undefined, 'listing', 'listing'),
  'processes.gone': gives(true, 'listing'),
  'processes.startedAt': gives(THROWS, 'start-time', 'start-time'),
  'processes.argv': gives([], 'command-line'),
  'processes.environment': gives({}, 'mark'),
  'processes.workingDirectory': gives(undefined),
  'processes.programPath': gives(undefined),
  'processes.tag': { ...gives(undefined, 'mark', 'mark'), isCaughtOnlyOnLinux: true },
  'processes.setTag': gives(false),
  'processes.cgroup': gives(undefined),
  'processes.isNeighbour': gives(false),
  'processes.isSandboxed': vital,
  'processes.peerPid': gives(undefined, undefined, 'caller'),
  'processes.signal': gives('denied', 'stop'),

  'resources.proportionalMemory': gives(undefined, 'shared-memory', 'memory'),
  'resources.anonymousMemory': gives(0, 'memory', 'memory'),
  'resources.swapped': gives(0),
  'resources.machineMemory': gives(undefined, 'free-memory', 'free-memory'),
  'resources.pulse': gives(undefined),
  'resources.writes': gives(undefined, 'writes', 'writes'),
  'resources.processesPerUser': gives(undefined),
  'resources.coreCount': gives(1),
  'resources.raiseNice': gives(undefined),
  'resources.coresOf': gives(undefined),
  'resources.confineToCores': throws,
  'resources.watchExit': gives(undefined),
  'resources.watchExitStatus': gives(undefined),
  'resources.ignoresHangup': gives(false, 'detachment'),
  'resources.ranProgramBy': gives(undefined),

  'descriptors.sockets': gives(UNKNOWN, 'client', 'port'),
  'descriptors.mayHoldSocket': gives(false, 'port'),
  'descriptors.channels': gives(UNKNOWN, 'pipes', 'pipes'),
  'descriptors.lockHolders': gives(UNKNOWN),
  'descriptors.filesHeldBy': gives(UNKNOWN),
  'descriptors.isOutputOf': gives(UNKNOWN),
  'descriptors.hasLostTerminal': gives(true),

  'disks.mounts': gives(UNKNOWN, 'disk'),
  'disks.spaceAt': gives(undefined, 'disk', 'disk'),
  'disks.openForWriting': gives([], 'disk', 'disk'),
  'disks.written': gives(undefined, 'writes', 'writes'),
  'disks.printing': gives([]),
  'disks.mappedMemory': gives(0),

  'diagnostics.waitsOn': gives(UNKNOWN),
  'diagnostics.bytesMoved': gives(UNKNOWN),
  'diagnostics.descriptors': gives(UNKNOWN),
  'diagnostics.handles': gives(UNKNOWN),
  'diagnostics.pseudoTerminals': gives(UNKNOWN),
  'diagnostics.displayClients': { gives: UNKNOWN, isTriedAlone: true },
  'diagnostics.hasNoNewPrivileges': gives(UNKNOWN),
  'diagnostics.inotifyLimit': gives(UNKNOWN),

  'host.machineName': gives(''),
  'host.isElevated': gives(false),
  'host.makePrivate': vital,
  'host.memoryDirectory': gives(undefined),
  'host.spellingKey': vital,
  'host.readAccountVariables': throws,
  'host.terminalTemporaryDirectory': gives(undefined),
  'host.findOnPath': gives(undefined),
  'host.findPosixShell': gives('/bin/sh'),
  'host.helperFolder': { gives: 'none', isTriedAlone: true },
  'host.desktopNotification': throws,
  'host.stopHint': throws,
  'host.portHint': throws,
  'host.howToLeadPath': throws,

  'localSockets.socketAddress': { gives: '/nonexistent/socket', isTriedAlone: true },
  'localSockets.dial': vital,
  'localSockets.listenPrivately': vital,
  'localSockets.probeSocket': gives(Promise.resolve('unsure')),
  'localSockets.socketExists': gives(false),
  'localSockets.removeSocket': gives(undefined),
  'localSockets.aliasSocket': throws,
  'localSockets.wasDialled': gives(false),

  'commands.runInForeground': throws,
  'commands.become': vital,
  'commands.spawnDetached': throws,
  'commands.spawnGated': throws,
  'commands.outputOf': gives(''),
  'commands.wordsForHelper': vital,
  'commands.launchFields': gives({}),
  'commands.closeInheritedDescriptors': gives(undefined),
  'commands.retitle': gives(undefined),

  'locks.tryLock': vital,
  'locks.lockDirectory': gives('unsupported'),
  'locks.openAlone': gives('unsupported'),
  'locks.hasWriter': gives(undefined),
  'locks.stillHasWriter': gives(undefined),
};

/** `stat` is one call with many figures, so each is also made too high by itself. */
export const FIGURES_OF_STAT: Record<string, CheckName> = {
  start: 'start-time',
  ppid: 'parent',
  sid: 'detachment',
  threads: 'threads',
  rss: 'memory',
  cpuMs: 'cpu-time',
};
