// A lease makes the kernel hold up whoever else opens a file, and is refused while another has it open.
import { spawnSync } from 'node:child_process';
import { closeSync, constants } from 'node:fs';
import { constants as os } from 'node:os';
import type { Hold, Locks } from '../interface/locks.js';
import { libc } from '../native.js';
import { openAndTake, posixLocks } from '../posix/locks.js';

const fcntl = libc('int fcntl(int fd, int command, int argument)');
const [F_SETSIG, F_SETLEASE, F_RDLCK, F_WRLCK] = [10, 1024, 0, 1];

function lease(path: string, flags: number, kind: number): Hold {
  // The kernel signals the holder when someone wants the file, by default with SIGIO, which would end this process.
  const take = (fd: number): boolean =>
    fcntl(fd, F_SETSIG, os.signals.SIGURG) === 0 && fcntl(fd, F_SETLEASE, kind) === 0;
  return openAndTake(path, flags, take);
}

function hasWriter(path: string): boolean | undefined {
  const hold = lease(path, constants.O_RDONLY, F_RDLCK);
  if (typeof hold === 'object') closeSync(hold.fd);
  if (hold !== 'unsupported') return hold === 'busy';
  // Some file systems have no leases.
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };
  const lsof = spawnSync('lsof', ['-w', '-Fa', '--', path], { encoding: 'utf8', timeout: 3000, env });
  return lsof.error ? undefined : /^a[wu]/m.test(lsof.stdout);
}

export const linuxLocks: Locks = {
  ...posixLocks(hasWriter),
  openAlone: (path) => lease(path, constants.O_RDWR, F_WRLCK),
};
