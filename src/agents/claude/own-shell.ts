// The helper stands in for Claude Code's shell. If that file is missing, Claude Code silently uses its usual shell.
import { basename, isAbsolute } from 'node:path';
import type { Shim } from '../../system/call-helper.js';
import { isExecutable } from '../../system/executable.js';
import { findProgram } from '../../system/host.js';
import type { Variables } from '../adapter.js';

export const SHELL_SETTING = 'CLAUDE_CODE_SHELL';
/** Holds the user's own value of that setting. */
const USERS_SHELL = 'BERTH_CLAUDE_SHELL';
export const KINDS = ['bash', 'zsh'] as const;
type Kind = (typeof KINDS)[number];

const STAND_INS_FIRST = 'PATH=${BERTH_STAND_INS-}${PATH#"${BERTH_STAND_INS-}"}';
// What Claude Code added to its PATH stays at the end, and a PATH from its settings stays in front.
const LOGIN_PATH_BACK =
  'case ${BERTH_LOGIN_PATH+:$PATH:} in "") ;; *:"$BERTH_PLAIN_PATH":*) PATH=${PATH%%"$BERTH_PLAIN_PATH"*}$BERTH_LOGIN_PATH${PATH#*"$BERTH_PLAIN_PATH"} ;; ' +
  '*) PATH=$PATH:$BERTH_LOGIN_PATH ;; esac && unset BERTH_PLAIN_PATH BERTH_LOGIN_PATH';
const AFTER_SNAPSHOT = ' || true && ';
const AFTER_ENV_FILES = ' && { \\builtin unalias -- ';

/** Holds the real shell of this kind. */
function realShellVariable(kind: Kind): string {
  return `BERTH_CLAUDE_${kind.toUpperCase()}`;
}

/**
 * Claude Code takes the kind of shell from the shim's name, and also runs it to take its snapshot. A call is
 * `source SNAPSHOT || true && ENV FILES && … && eval COMMAND && pwd -P >| FILE`. The snapshot and the env files both set
 * PATH, so it is put right after each. The additions have no line break, so the shell's errors keep their line numbers,
 * and no single quote, since a shell prefix of the user's has the script quoted once more.
 */
export function shellShim(kind: Kind, real?: string): Shim {
  const fields = {
    role: 'shell',
    agent: 'claude',
    mark: 'pwd -P >| ',
    program: real ? [real, kind] : kind,
    program_variable: realShellVariable(kind),
    agent_variable: 'CLAUDE_PID',
    conversation_variable: 'CLAUDE_CODE_SESSION_ID',
    head_end: ' && eval ',
    find: [AFTER_SNAPSHOT, AFTER_ENV_FILES],
    replace: [
      `${AFTER_SNAPSHOT}${LOGIN_PATH_BACK} && ${STAND_INS_FIRST} && `,
      ` && ${STAND_INS_FIRST}${AFTER_ENV_FILES}`,
    ],
    // Claude Code keeps a script that searches for processes out of the arguments of a shell that it chose itself.
    hide: ['pgrep', 'pkill', 'pidwait'],
    hidden_script: '\\eval "\\builtin unset -v BERTH_SCRIPT; ${BERTH_SCRIPT?}"',
  };
  return { path: `integrations/claude/shells/${kind}`, fields };
}

/** Whether this is one of Berth's shims, as a launch or setup names them. */
export function isOwnShell(path: string | undefined): boolean {
  return /\/(integrations\/claude\/shells|\.local\/share\/berth\/claude)\/(ba|z)sh$/.test(path ?? '');
}

/** The shell that Claude Code would use: the first of these that is a bash or a zsh, or else zsh before bash. */
export function usualShell(
  candidates: (string | undefined)[],
  searchPath: string = '',
): { kind: Kind; path: string } | undefined {
  for (const candidate of [...candidates, 'zsh', 'bash']) {
    const kind = KINDS.find((one) => basename(candidate ?? '').includes(one));
    if (!candidate || !kind || isOwnShell(candidate)) continue;
    const path = isAbsolute(candidate) ? candidate : (findProgram(candidate, searchPath) ?? findProgram(candidate));
    if (path && isExecutable(path)) return { kind, path };
  }
  return undefined;
}

/** Puts a shim in the place of the user's shell. */
export function replaceShell(env: Variables, shim: string, { kind, path }: { kind: Kind; path: string }): void {
  if (env[SHELL_SETTING]) env[USERS_SHELL] = env[SHELL_SETTING];
  env[SHELL_SETTING] = shim;
  env[realShellVariable(kind)] = path;
}

/** Undoes that, for a process that inherited it. */
export function restoreShell(env: Variables): void {
  if (!isOwnShell(env[SHELL_SETTING])) return;
  const theirs = env[USERS_SHELL];
  if (theirs) env[SHELL_SETTING] = theirs;
  else delete env[SHELL_SETTING];
  for (const name of [USERS_SHELL, ...KINDS.map(realShellVariable)]) delete env[name];
}
