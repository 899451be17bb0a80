import { settingsFor } from '../base/config/parse.js';
import { DISK_REFUSALS, logEvent } from '../base/log/events.js';
import { containFault, logFault } from '../base/log/faults.js';
import { connect } from '../base/protocol/connect.js';
import { PROTOCOL_VERSION, type SupervisorStatus } from '../base/protocol/protocol.js';
import { becomeSupervisor, recordSupervisor } from '../base/protocol/supervisor-record.js';
import { setMark } from '../engine/marks.js';
import { KEPT } from '../engine/owner.js';
import { SUPERVISOR_TITLE } from '../system/anchor.js';
import { closeInheritedDescriptors, retitle } from '../system/commands.js';
import { bestEffort, errorCode, onSwallowedFault } from '../system/errors.js';
import type { Lock } from '../system/interface/locks.js';
import { removeSocket } from '../system/local-sockets.js';
import { tryLock } from '../system/locks.js';
import { ensureStateDirectories, type Paths } from '../system/paths.js';
import { identify, processes } from '../system/processes.js';
import { VERSION } from '../version.js';
import { createContext } from './context.js';
import { trimHeap } from './heap.js';
import { inOrder } from './participants.js';
import { Listener } from './server.js';
import { createServices } from './services/index.js';
import { inviteNewerRelease } from './succession.js';
import { startWatcher } from './watcher.js';

const CHECK_MS = 2000;
const FIRST_SURVEY_MS = 500;
const RECOVERY_MS = 10_000;

/** Runs the supervisor. Returns at once if another holds the lock. */
export async function supervise(paths: Paths): Promise<void> {
  // It was started from inside some session, and must not end with that one.
  const self = identify(process.pid);
  if (self) setMark(processes, self, KEPT);
  onSwallowedFault((error) => logFault('trying something that may fail', error));
  closeInheritedDescriptors();
  ensureStateDirectories(paths);
  const takeLock = (): Lock | undefined => becomeSupervisor(paths, () => tryLock(paths.lock));
  let lock = takeLock();
  if (!lock) return;
  // If this process were suspended while it starts, and its record were deleted, only its watcher would know of it.
  let watcher = startWatcher(paths);
  retitle(SUPERVISOR_TITLE);

  // If not even a lock file can be made, there is no newcomer either.
  const context = await createContext(paths, () => bestEffort(DISK_REFUSALS, regainLock) ?? true);
  const { level: protection, reason } = context.protection;
  if (protection === 'cgroup') {
    // This process may just have moved to another cgroup, and the first watcher would keep the old one occupied.
    watcher.end();
    watcher = startWatcher(paths);
  }
  const { services, handlers } = createServices(context);
  const { engine } = context;
  engine.start(inOrder(context.participants, [...services, context.selfTest]));
  const { participants } = engine;
  const busy = (): boolean => participants.some((one) => one.busy?.());
  const startedAt = new Date().toISOString();
  const listener: Listener = new Listener(paths.socket, {
    ...handlers,
    'daemon.status'(): SupervisorStatus {
      const sessions = context.sessions.store.size;
      return {
        pid: process.pid,
        version: VERSION,
        protocol: PROTOCOL_VERSION,
        startedAt,
        sessions,
        protection,
        reason,
      };
    },
    'daemon.stop'(): boolean {
      // After any other exit, a stray TERM included, live sessions start the next supervisor.
      listener.sayGoodbye();
      setImmediate(exit);
      return true;
    },
    'daemon.recover'(): null {
      recover();
      return null;
    },
  });

  function recover(): void {
    for (const one of participants) containFault('taking over records', () => one.recover?.());
    // With no session no pass runs, and the last one's launcher was still in its group when it ended.
    if (context.sessions.store.size === 0) engine.tidyNow();
  }

  function exit(): void {
    if (lock?.held()) removeSocket(paths.socket);
    engine.tidyNow();
    for (const one of participants) containFault('closing', () => one.close?.());
    process.exit(0);
  }

  function regainLock(): boolean {
    if (lock?.held()) return true;
    ensureStateDirectories(paths);
    const old = lock;
    lock = takeLock();
    old?.release();
    return !!lock;
  }

  /** A newcomer has the lock. If it does not confirm, this throws, and the next check tries again. */
  async function handOver(): Promise<void> {
    // Nothing may be added after the records have been sent.
    listener.refuse();
    const newcomer = await connect({ paths });
    for (const one of participants) one.restore?.();
    // Over the socket, since the disk may be full or lose them again.
    const records = context.sessions.store.all.map(({ record }) => record);
    await newcomer.request('session.inherit', { records });
    await newcomer.request('daemon.recover', {});
    process.exit(0);
  }

  /** Someone deleted the state directory or the socket. What is in memory goes back on disk. */
  async function repair(): Promise<void> {
    if (!busy()) return exit();
    if (!regainLock()) return handOver();
    ensureStateDirectories(paths);
    for (const one of participants) one.restore?.();
    recordSupervisor(paths);
    await listener.listen();
    logEvent(paths.state, {
      event: 'repaired',
      message: `${paths.state} was deleted or damaged, and has been written again`,
    });
  }

  let busyAt = performance.now();
  let recoveredAt = performance.now();
  async function check(): Promise<void> {
    watcher.beat();
    if (!lock?.held() || !listener.reachable) return repair();
    if (performance.now() - recoveredAt >= RECOVERY_MS) {
      recoveredAt = performance.now();
      recover();
      trimHeap();
      inviteNewerRelease(paths);
    }
    if (busy() || listener.pending > 0) busyAt = performance.now();
    else if (
      performance.now() - Math.max(busyAt, listener.lastRequestAt) >
      settingsFor(context.config()).supervisor.idle
    )
      exit();
  }

  recover();
  await listener.listen();
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, exit);
  process.on('SIGHUP', () => {});
  // It carries on, because on a full disk its memory is the only record, and each pass starts from the process table.
  process.on('uncaughtException', (error) => logFault('supervising', error));
  // One at a time, since a repair can take longer than the interval.
  const checkSoon = (): void =>
    engine.within(CHECK_MS, () => {
      check()
        // A repair that the disk or a newcomer refuses has a code, and the next check tries it again.
        .catch((error: unknown) => errorCode(error) ?? logFault('checking the state directory', error))
        .finally(checkSoon);
    });
  checkSoon();
  // One survey of every process, however old, for those whose record has been lost.
  engine.later(FIRST_SURVEY_MS, 'looking for lost processes', () => engine.tidyNow(0));
}
