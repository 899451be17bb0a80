import { fstatSync, readlinkSync } from 'node:fs';
import { bestEffort, MISSING } from './errors.js';
import { readText } from './files.js';

// At start-up Node changes some of what a child would inherit. These functions find out what it was.

/** Node resets ignored signals, so `nohup` has to be recognised by its traces. */
export function hangupWasIgnored(): boolean {
  if (/(^|\/)nohup$/.test(process.env._ ?? '')) return true;
  // GNU nohup replaces a terminal's input with /dev/null, opened for writing.
  if (/^flags:\s*\d*1$/m.test(readText('/proc/self/fdinfo/0') ?? '')) return true;
  const mask = /^SigIgn:\s*\w*(\w)$/m.exec(readText(`/proc/${process.ppid}/status`) ?? '')?.[1];
  return !!mask && Number.parseInt(mask, 16) % 2 === 1;
}

/**
 * Descriptors from 3 up that the caller passed, which Node marks close-on-exec. Its own are anonymous inodes and pipes
 * whose two ends it holds. Call this before anything opens a file or socket.
 */
export function inheritedDescriptors(): number[] {
  const targets = new Map<number, string>();
  for (let fd = 3; ; fd++) {
    const target = bestEffort(MISSING, () => readlinkSync(`/proc/self/fd/${fd}`));
    if (target) targets.set(fd, target);
    else if (fd > 15) break;
  }
  const standard = [0, 1, 2].map((fd) => `pipe:[${bestEffort(['EBADF'], () => fstatSync(fd).ino)}]`);
  const isOwn = (target: string): boolean => {
    if (!target.startsWith('pipe:')) return target.startsWith('anon_inode:');
    return !standard.includes(target) && [...targets.values()].filter((other) => other === target).length > 1;
  };
  return [...targets].filter(([, target]) => !isOwn(target)).map(([fd]) => fd);
}
