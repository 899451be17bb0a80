import { constants } from 'node:os';
import { hangupWasIgnored } from './inheritance.js';
import { libc } from './native.js';
import { originalBytes } from './original-bytes.js';

const execv = libc('int execv(str path, void **argv)');
const setDisposition = libc('intptr_t signal(int signal, intptr_t handler)');
// Unlike fcntl it needs no third argument, which a variadic function would take differently on Apple's processors.
const ioctl = libc('int ioctl(int fd, unsigned long request)');

const [DEFAULT, IGNORE] = [0, 1];
const KEEP_ON_EXEC: number = process.platform === 'darwin' ? 0x2000_6602 : 0x5450;

/**
 * Replaces this process with a program, as Node 20 can't. It first undoes what Node's own start changed, as far as that
 * is known. It returns, or throws, only if the program was not started.
 */
export function become(path: string, argv: readonly string[], descriptors: readonly number[]): void {
  for (const fd of [0, 1, 2, ...descriptors]) ioctl(fd, KEEP_ON_EXEC);
  const { SIGHUP, SIGPIPE, SIGXFSZ } = constants.signals;
  for (const signal of [SIGPIPE, SIGXFSZ]) setDisposition(signal, DEFAULT);
  if (hangupWasIgnored()) setDisposition(SIGHUP, IGNORE);
  const words = argv.map((word) => Buffer.concat([originalBytes(word, 'cmdline'), Buffer.alloc(1)]));
  execv(path, [...words, null]);
  setDisposition(SIGPIPE, IGNORE);
}
