// What each hook does about the conversation's directory and env files.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Report } from '../../envfile/report.js';
import { processes } from '../../platform/processes.js';
import type { Identity } from '../../platform/types.js';
import { attempt, errorMessage } from '../../text/errors.js';
import { plural } from '../../text/printable.js';
import { collectSessionDirectories } from './collect.js';
import { type Checkup, checkSession } from './env-files.js';
import { configDirectory, envFilesIn, isConversationId, isHookFile, noteOf, sessionsRoot } from './layout.js';
import { readWatch, requestReload, writeWatch } from './reload.js';
import { repairSessionDirectory } from './session-dirs.js';

export interface Outcome extends Report {
  forModel?: string;
  watchPaths?: string[];
}

const WRITER_WAIT_MS = 500;
/** The answer comes in about 0.6 s, and until it does every call fails. */
const RELOAD_WAIT_MS = 3000;
const COLLECT_MS = 100;

function directoryOf(conversation: string): string {
  return join(sessionsRoot(configDirectory()), conversation);
}

function check(directory: string): Checkup {
  // Outside the hooks that get a file of their own, this is one that the user has set for every session.
  const preset = process.env.CLAUDE_ENV_FILE;
  return checkSession(directory, {
    waitMs: WRITER_WAIT_MS,
    shell: process.env.CLAUDE_CODE_SHELL || process.env.SHELL,
    alsoCounted: preset && !isHookFile(preset) ? [preset] : [],
  });
}

/** The other start hooks are still writing, so their files are checked before the next call. */
export function atStart(conversation: string, agent: Identity | undefined): Outcome {
  const directory = directoryOf(conversation);
  const given = basename(dirname(process.env.CLAUDE_ENV_FILE ?? directory));
  const isElsewhere =
    isHookFile(process.env.CLAUDE_ENV_FILE ?? '') && isConversationId(given) && given !== conversation;
  try {
    const done = [conversation, ...(isElsewhere ? [given] : [])].flatMap((id) =>
      repairSessionDirectory(directoryOf(id)),
    );
    const writtenUnder = isElsewhere ? given : readWatch(directory)?.writtenUnder;
    const watchPaths = agent && [watch(directory, agent, writtenUnder, isElsewhere)];
    // A resumed conversation brings its files along, and a command that the user types has no hook before it.
    const found = checkSession(directory, { waitMs: 0, move: 'never' });
    if (writtenUnder || envFilesIn(directory).length > 0) rmSync(noteOf(directory, 'checked'), { force: true });
    const removed = collectSessionDirectories(configDirectory(), Date.now() + COLLECT_MS).length;
    if (removed > 0) done.push(`removed ${plural(removed, 'directory', 'directories')} of ended Claude Code sessions`);
    return { done: [...done, ...found.done], problems: found.damage, watchPaths };
  } catch (error) {
    return { done: [], problems: [errorMessage(error)] };
  }
}

function watch(directory: string, agent: Identity, writtenUnder: string | undefined, writtenLast: boolean): string {
  const path = writeWatch(directory, { realm: processes.realm(), agent, writtenUnder, writtenLast });
  const output = { hookSpecificOutput: { hookEventName: 'CwdChanged', watchPaths: [path] } };
  writeFileSync(noteOf(directory, 'rewatch'), JSON.stringify(output), { mode: 0o600 });
  return path;
}

/** Claude Code loads the files only when a call needs them, which is after this. */
export function beforeCall(conversation: string): Outcome {
  return check(directoryOf(conversation));
}

export function afterFailure(conversation: string, error: string): Outcome | undefined {
  const directory = directoryOf(conversation);
  const isTooLong = /\b(?:E2BIG|ENAMETOOLONG)\b/.test(error);
  const isStuck = /\b(?:EEXIST|ENOTDIR|EACCES|EPERM|EROFS)\b/.test(error) && error.includes('session-env');
  // A command that ran may have printed anything.
  if (error.startsWith('Exit code') || !(isTooLong || isStuck)) return undefined;
  const checkup = check(directory);
  const reload = isTooLong ? attempt(() => requestReload(directory, RELOAD_WAIT_MS)) : undefined;
  return {
    ...checkup,
    forModel: `berth: ${advise(checkup, isTooLong, reload === 'reloaded' || reload === 'requested')}`,
  };
}

function advise({ problems, damage }: Checkup, isTooLong: boolean, reloads: boolean): string {
  const blocker = problems.find((problem) => !damage.includes(problem));
  if (blocker) return `${blocker} Tell the user.`;
  if (!isTooLong) return "the session's directory was unusable, and now works. Retry the same call.";
  if (!reloads) return "the hooks' env files now fit, but this session has an old copy. Ask the user to type /compact.";
  return "the hooks' env files now fit. Retry the same call. If it fails again, the command itself is too long.";
}
