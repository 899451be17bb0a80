import { spawn, spawnSync } from 'node:child_process';
import { closeSync, readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { bestEffort, MISSING } from '../errors.js';
import { GATE_PID } from '../gate-pid.js';
import { hangupWasIgnored } from '../inheritance.js';
import type { Commands } from '../interface/commands.js';
import type { Processes } from '../interface/processes.js';
import { libc } from '../native.js';
import { originalBytes } from '../original-bytes.js';
import { runInForeground } from './foreground.js';

const execv = libc('int execv(str path, void **argv)');
const setDisposition = libc('intptr_t signal(int signal, intptr_t handler)');
// Neither is given a third argument, which a variadic function would take differently on Apple's processors.
const ioctl = libc('int ioctl(int fd, unsigned long request)');
const fcntl = libc('int fcntl(int fd, int command)');

const [SIG_DFL, SIG_IGN, F_GETFD] = [0, 1, 1];
const GATE = `read -r _ && export ${GATE_PID}=$$ && exec "$@" </dev/null`;

/** Node 20 has no exec. This first undoes what Node's own start changed, as far as that is known. */
function exec(path: string, argv: readonly string[]): void {
  const { SIGHUP, SIGPIPE, SIGXFSZ } = constants.signals;
  for (const signal of [SIGPIPE, SIGXFSZ]) setDisposition(signal, SIG_DFL);
  if (hangupWasIgnored()) setDisposition(SIGHUP, SIG_IGN);
  const words = argv.map((word) => Buffer.concat([originalBytes(word, 'cmdline'), Buffer.alloc(1)]));
  execv(path, [...words, null]);
  setDisposition(SIGPIPE, SIG_IGN);
}

/** Node's own descriptors are those that close on exec. */
function closeInheritedDescriptors(): void {
  for (const fd of bestEffort(MISSING, () => readdirSync('/dev/fd').map(Number)) ?? []) {
    if (fd > 2 && fcntl(fd, F_GETFD) === 0) bestEffort([], () => closeSync(fd));
  }
}

/** `keepOnExec` is the system's number for the request FIONCLEX. */
export function posixCommands(keepOnExec: number, { stat }: Pick<Processes, 'stat'>): Commands {
  return {
    runInForeground: (command) => runInForeground(command, stat),
    become(path, argv, descriptors): void {
      for (const fd of [0, 1, 2, ...descriptors]) ioctl(fd, keepOnExec);
      exec(path, argv);
    },
    spawnDetached: ([program = '', ...args], options) => spawn(program, args, { ...options, detached: true }),
    spawnGated: (argv, { cwd, env, output }) =>
      spawn('/bin/sh', ['-c', GATE, 'sh', ...argv], { cwd, env, detached: true, stdio: ['pipe', output, output] }),
    outputOf: ([program = '', ...args], env, timeout) =>
      spawnSync(program, args, { env, timeout, encoding: 'utf8' }).stdout ?? '',
    wordsForHelper: (argv) => argv,
    launchFields: () => ({}),
    closeInheritedDescriptors,
    retitle(title): void {
      process.title = title;
    },
  };
}
