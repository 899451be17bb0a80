// The first signals of a stop that must let no later step of a command run.
import { basename } from 'node:path';
import type { Step } from './escalation.js';
import type { ProcessInfo } from './table.js';

const SHELL = /^-?(sh|ash|bash|dash|ksh|mksh|zsh)$/;

export function isShell({ name, argv }: ProcessInfo): boolean {
  return SHELL.test(name) || SHELL.test(basename(argv[0] ?? ''));
}

/**
 * Holds every process still until each has its TERM, so that none takes another's death for the end of its input. A
 * shell that traps TERM would go on to its next command. It also gets a signal that scripts do not trap, at which bash
 * still runs its EXIT trap.
 */
export function cutShort(steps: readonly Step[]): Step[] {
  const targets = steps.filter(({ signal }) => signal === 'TERM').map(({ target }) => target);
  const each = (signal: Step['signal'], some: readonly ProcessInfo[]): Step[] =>
    some.map((target) => ({ target, signal, reported: false }));
  return [
    ...each('STOP', targets),
    ...steps.filter(({ signal }) => signal !== 'CONT'),
    ...each('VTALRM', targets.filter(isShell)),
    ...each('CONT', targets),
    ...steps.filter(({ signal }) => signal === 'CONT'),
  ];
}
