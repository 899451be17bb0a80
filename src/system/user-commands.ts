import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { attempt } from './errors.js';
import { shellQuote } from './printable.js';
import { findProgram, isExecutable } from './programs.js';
import { windows } from './systems.js';

/** The shell for an agent's calls. Agents write POSIX scripts, so a fish or tcsh user's calls run in bash. */
export function findPosixShell({ SHELL = '', PATH }: Record<string, string | undefined>): string {
  // The wrapper is itself run by Git Bash there, and a bash.exe on PATH may be WSL's.
  if (windows) return '/bin/bash';
  const isStandIn = existsSync(`${SHELL}.berth`);
  if (/^(bash|zsh)$/.test(basename(SHELL)) && isExecutable(SHELL) && !isStandIn) return SHELL;
  return findProgram('bash') ?? findProgram('bash', PATH) ?? '/bin/sh';
}

/** The file of a compiled program that the user can start by this path. */
export function programFile(path: string): string {
  return windows ? `${path}.exe` : path;
}

/**
 * A command as the helper takes it. On Windows that is a program that the system can start, and then the pieces of its
 * command line, already quoted. It throws there if the command is not found, or can't take these arguments.
 */
export function wordsForHelper(argv: readonly string[], env: Record<string, string>, cwd?: string): readonly string[] {
  if (!windows) return argv;
  const { file, words } = windows.resolveCommand(argv, env, cwd);
  return [file, ...words];
}

/** The job that the helper starts a session's agent in, where the system has such. */
export function jobOfSession(id: string): string | undefined {
  return windows && `Global\\berth-${id}-0`;
}

/** How the user puts a directory first on PATH for good: what to do, and the text to do it with. */
export function howToLeadPath(directory: string): { step: string; text: string } {
  if (windows) return { step: "put this first in your account's Path", text: directory };
  const quoted = shellQuote(directory);
  const text = process.env.SHELL?.endsWith('fish') ? `set -gx PATH ${quoted} $PATH` : `export PATH=${quoted}:"$PATH"`;
  return { step: "end your shell's rc file with", text };
}

/** What a command that the user could type prints, which on Windows may be a batch file. Empty if it can't be run. */
export function outputOf([program = '', ...args]: string[], env: Record<string, string>, timeout: number): string {
  const options = { env, timeout, encoding: 'utf8' } as const;
  if (!windows) return spawnSync(program, args, options).stdout ?? '';
  const command = attempt(() => windows?.resolveCommand([program, ...args], env));
  if (!command) return '';
  const verbatim = { ...options, argv0: `"${command.file}"`, windowsVerbatimArguments: true, windowsHide: true };
  return spawnSync(command.file, command.words, verbatim).stdout ?? '';
}
