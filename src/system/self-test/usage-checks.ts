// Whether Berth's figures for memory, CPU time, threads and files are about right.
import { statfsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { basename, dirname } from 'node:path';
import { type Check, expectAbout, expectRead, expectTrue } from './comparisons.js';
import { GROWTH_BYTES, WRITE_BYTES } from './requests.js';
import { SHARED_BYTES } from './subject.js';

/** Each figure must grow by about what the process has just added. */
async function expectGrowth(
  read: () => number[],
  work: () => Promise<unknown>,
  truth: number,
  what: string,
): Promise<void> {
  const before = read();
  await work();
  for (const [index, figure] of read().entries()) expectAbout(figure - (before[index] ?? 0), truth, what);
}

export const USAGE_CHECKS = {
  memory: ({ processes, resources }, { pid, ask }) => {
    const read = (): number[] => {
      const stat = expectRead(processes.stat(pid), "a process's memory");
      const share = expectRead(resources.proportionalMemory(pid), "a process's share of memory");
      return [stat.rss + (resources.swapped?.(pid) ?? 0), resources.anonymousMemory(stat), share];
    };
    return expectGrowth(read, () => ask('grow'), GROWTH_BYTES, 'a growth in bytes of memory');
  },

  'shared-memory': ({ processes, resources }, { child, workers }) => {
    if (workers.length === 0) return;
    // Shells differ in how many copies of a variable they keep, so the truth is what the shell alone holds.
    const alone = resources.anonymousMemory(expectRead(processes.stat(child), "a process's memory"));
    const shares = [child, ...workers].map((pid) => expectRead(resources.proportionalMemory(pid), 'shares of memory'));
    const together = shares.reduce((sum, share) => sum + share);
    expectAbout(together, Math.max(alone, SHARED_BYTES), 'the memory in bytes that forked workers share');
  },

  'free-memory': ({ resources }) => {
    const { total, available } = expectRead(resources.machineMemory([]), "the machine's memory");
    // In a container it is less than the machine has.
    expectTrue(total > 0 && total <= totalmem() * 1.1, `the memory reads as ${total} bytes, and is ${totalmem()}`);
    // A machine never has nothing free, but a container can be at its limit.
    expectTrue(
      (available > 0 || total < totalmem() * 0.9) && available <= total,
      `${available} of ${total} bytes of memory read as free`,
    );
  },

  'cpu-time': async ({ processes }, { pid, ask }) => {
    const read = (): number => expectRead(processes.stat(pid), 'CPU time').cpuMs;
    // A growth is compared, since a total could be right by chance: Wine gives the reader's own.
    const truthBefore = (await ask('answer')).cpuMs;
    const before = read();
    const truth = (await ask('compute')).cpuMs - truthBefore;
    expectAbout(read() - before, truth, 'a growth in milliseconds of CPU time');
  },

  threads: ({ processes }, { child }) => {
    // Under Rosetta a program has a second thread.
    expectAbout(expectRead(processes.stat(child), 'a count of threads').threads, 1, 'a count of threads');
  },

  writes: ({ resources, disks }, { pid, ask }) => {
    const read = (): number[] =>
      [resources.writes(pid), disks.written(pid)].map((one) => expectRead(one, 'a count of writes').toAnything);
    return expectGrowth(read, () => ask('write'), WRITE_BYTES, 'a write in bytes');
  },

  disk: async ({ disks }, { pid, file, ask }) => {
    expectTrue(expectRead(disks.mounts(), 'the list of disks').length > 0, 'no disk is listed');
    const { blocks, bsize } = statfsSync(dirname(file));
    // A file system in memory may have no size.
    if (blocks > 0)
      expectAbout(expectRead(disks.spaceAt(dirname(file)), "a disk's size").total, blocks * bsize, "a disk's size");
    await ask('write');
    const [open] = disks.openForWriting(pid, (path) => basename(path) === basename(file));
    expectTrue(open, 'a file that is being written is not seen');
    // It has been written once or twice. It can take less room than that, if it is compressed or not yet stored.
    expectTrue(open.size <= 8 * WRITE_BYTES, `a file of at most ${2 * WRITE_BYTES} bytes reads as ${open.size}`);
  },
} satisfies Record<string, Check>;
