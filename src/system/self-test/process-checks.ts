// Whether Berth finds a process, knows whose it is, and can signal it.
import { killByPid } from '../kill.js';
import { type Check, expectRead, expectSoon, expectTrue } from './comparisons.js';
import { MARK } from './subject.js';

/** Linux counts starts in ticks since a boot whose own time is only estimated. */
const START_SLACK_MS = 2000;

export const PROCESS_CHECKS = {
  listing: ({ processes }, { pid }) => {
    const pids = expectRead(processes.pids(), 'the list of processes');
    expectTrue(pids.includes(pid) && pids.includes(process.pid), 'a running process is not listed');
    expectTrue(processes.stat(pid)?.pid === pid && !processes.gone(pid), 'a running process reads as ended');
    expectTrue(!processes.isOtherBoot(processes.realm()), 'this boot reads as an earlier one');
  },

  parent: ({ processes }, { pid, ppid, child, workers }) => {
    const parents = [[pid, ppid], [child, process.pid], ...workers.map((worker) => [worker, child])] as const;
    for (const [one, truth] of parents) expectTrue(processes.stat(one)?.ppid === truth, "a process's parent is wrong");
  },

  'start-time': ({ processes }, { pid, startedBetween: [earliest, latest] }) => {
    const time = processes.startedAt(expectRead(processes.stat(pid), 'a start time').start);
    const isRight = time >= earliest - START_SLACK_MS && time <= latest + START_SLACK_MS;
    expectTrue(isRight, `a start time is out by ${Math.round((time - latest) / 1000)} s`);
  },

  'command-line': ({ processes }, { pid, argv }) => {
    expectTrue(processes.argv(pid).slice(1).join('\0') === argv.slice(1).join('\0'), "a process's arguments are wrong");
    expectTrue(processes.stat(pid)?.name, 'a process has no name');
  },

  mark: ({ processes }, { pid, workers, isTagged }) => {
    // On macOS the workers are Apple's own program, whose variables are hidden, so they show the mark by a descriptor.
    for (const one of [pid, ...workers]) {
      const { BERTH_SESSION } = processes.environment(one, ['BERTH_SESSION']);
      expectTrue(BERTH_SESSION === MARK.session, "a process does not show its session's marker");
    }
    const tag = processes.tag(pid);
    expectTrue(!isTagged || (tag?.session === MARK.session && tag.call === MARK.call), 'an orphan has lost its tag');
  },

  detachment: ({ processes, resources: { ignoresHangup } }, { child, workers }) => {
    for (const pid of workers) expectTrue(processes.stat(pid)?.sid === child, "a process's session leader is wrong");
    expectTrue(ignoresHangup?.(child) ?? true, 'a process that ignores HUP reads as one that does not');
  },

  pause: async ({ processes }, { pid }) => {
    if (!processes.hasSignals) return;
    const target = expectRead(processes.stat(pid), "a process's state");
    try {
      expectTrue(processes.signal(target, 'SIGSTOP') === 'sent', 'a process could not be paused');
      await expectSoon(() => processes.stat(pid)?.stopped, 'a paused process reads as running');
      processes.signal(target, 'SIGCONT');
      await expectSoon(() => processes.stat(pid)?.stopped === false, 'a paused process could not be resumed');
    } catch (error) {
      // The next check needs it awake.
      killByPid(pid, 'SIGCONT');
      throw error;
    }
  },

  stop: async ({ processes }, { pid }) => {
    const { start } = expectRead(processes.stat(pid), "a process's identity");
    const delivery = processes.signal({ pid, start: start + 1 }, 'SIGTERM');
    expectTrue(delivery === 'gone', 'a signal for another holder of the pid was not held back');
    expectTrue(processes.signal({ pid, start }, 'SIGTERM') === 'sent', 'a process could not be stopped');
    await expectSoon(() => processes.stat(pid)?.start !== start, 'a stopped process reads as running');
    await expectSoon(() => processes.gone(pid) || processes.stat(pid), 'a stopped process does not read as ended');
  },
} satisfies Record<string, Check>;
