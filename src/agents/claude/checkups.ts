// What each hook does about the conversation's directory and env files.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Dialect } from '../../base/envfile/parse.js';
import { dialectFor } from '../../base/envfile/repair.js';
import type { RepairReport } from '../../base/envfile/report.js';
import { removeIfPossible, statIfPresent, UNWRITABLE } from '../../base/store/files.js';
import { bestEffort, errorMessage } from '../../system/errors.js';
import { listIfPresent, readText } from '../../system/files.js';
import { plural } from '../../system/printable.js';
import { processes } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { HookCall } from '../adapter.js';
import { collectInSteps } from './collect.js';
import { type Checkup, checkSession } from './env-files.js';
import { conversationDirectory, envFilesIn, isConversationId, isHookFile, noteOf } from './layout.js';
import { readWatch, requestReload, writeWatch } from './reload.js';
import { faultOf, repairSessionDirectory } from './session-dirs.js';

export interface Outcome extends RepairReport {
  forModel?: string;
  watchPaths?: string[];
}

const WRITER_WAIT_MS = 500;
/** The answer comes in about 0.6 s, and until it does every call fails. */
const RELOAD_WAIT_MS = 3000;
const COLLECT_MS = 100;
/** The supervisor reads env files of up to this size itself. */
const SMALL_BYTES = 256 * 1024;
/** Below this, env files are far from any limit, and a change can wait for the next prompt. */
const HARMLESS_BYTES = 4 * 1024;

function totalSize(files: readonly string[]): number {
  const sizes = files
    .map(statIfPresent)
    .map((found) => (!found || found.isFile() ? (found?.size ?? 0) : SMALL_BYTES + 1));
  return sizes.reduce((total, size) => total + size, 0);
}

function leaveIfLarge(call: HookCall, files: readonly string[]): void {
  if (totalSize(files) > SMALL_BYTES) call.leaveSupervisor();
}

/** The supervisor has no SHELL of its own to go by, and what is damage for bash may be zsh's own syntax. */
export function shellOf({ env }: HookCall): Dialect {
  return dialectFor({ shell: env.CLAUDE_CODE_SHELL || env.SHELL });
}

function check(call: HookCall, directory: string): Checkup {
  const { env } = call;
  // Outside the hooks that get a file of their own, this is one that the user has set for every session.
  const alsoCounted = env.CLAUDE_ENV_FILE && !isHookFile(env.CLAUDE_ENV_FILE) ? [env.CLAUDE_ENV_FILE] : [];
  leaveIfLarge(call, [...envFilesIn(directory), ...alsoCounted]);
  const waitMs = call.isInSupervisor ? 0 : WRITER_WAIT_MS;
  const checkup = checkSession(directory, { waitMs, shell: shellOf(call), alsoCounted });
  // It may only have met a writer, for which the supervisor can't wait.
  if (call.isInSupervisor && checkup.problems.length > checkup.damage.length) {
    removeIfPossible(noteOf(directory, 'checked'));
    call.leaveSupervisor();
  }
  return checkup;
}

/** The other start hooks are still writing, so their files are checked at the next prompt. */
export function atStart(call: HookCall, conversation: string, agent: Identity | undefined): Outcome {
  const directory = conversationDirectory(call.env, conversation);
  const given = basename(dirname(call.env.CLAUDE_ENV_FILE ?? directory));
  const isElsewhere = isHookFile(call.env.CLAUDE_ENV_FILE ?? '') && isConversationId(given) && given !== conversation;
  leaveIfLarge(call, envFilesIn(directory));
  try {
    const done = [conversation, ...(isElsewhere ? [given] : [])].flatMap((id) =>
      repairSessionDirectory(conversationDirectory(call.env, id)),
    );
    const writtenUnder = isElsewhere ? given : readWatch(directory)?.writtenUnder;
    const watchPaths = agent && [watch(directory, agent, writtenUnder, isElsewhere)];
    // A resumed conversation brings its files along, and a command that the user types has no hook before it.
    const found = checkSession(directory, { waitMs: 0, shell: shellOf(call), move: 'never' });
    if (writtenUnder || envFilesIn(directory).length > 0) rmSync(noteOf(directory, 'checked'), { force: true });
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

/** Removes the directories of ended sessions. The supervisor does its other work in between, and a hook soon gives up. */
export async function collectAtStart(config: string, isInSupervisor: boolean): Promise<string[]> {
  const deadline = isInSupervisor ? Number.POSITIVE_INFINITY : Date.now() + COLLECT_MS;
  let removed = 0;
  await nextTurn();
  for (const path of collectInSteps(config)) {
    if (path) removed++;
    if (path && Date.now() > deadline) break;
    await nextTurn();
  }
  return removed > 0 ? [`removed ${plural(removed, 'directory', 'directories')} of ended Claude Code sessions`] : [];
}

/** Notes that Claude Code has seen a request to reload, and renews the watch that a change of directory ends. */
export function followWatch(
  call: HookCall,
  conversation: string,
  event: 'FileChanged' | 'CwdChanged',
): string | undefined {
  const directory = conversationDirectory(call.env, conversation);
  if (event === 'CwdChanged') return readText(noteOf(directory, 'rewatch'));
  if (call.input.includes('.reload"')) bestEffort(UNWRITABLE, () => writeFileSync(noteOf(directory, 'reloaded'), ''));
  return undefined;
}

function needsCheck(directory: string): boolean {
  const checked = statIfPresent(noteOf(directory, 'checked'));
  // With nowhere to record a check, every prompt would ask for one.
  if (!checked) return !!statIfPresent(dirname(directory)) && !faultOf(dirname(directory));
  // A mark with text in it says that the directory could not be repaired.
  if (checked.size === 0 && faultOf(directory)) return true;
  // A late append may have landed in the copy that a repair left.
  const files = listIfPresent(directory).filter((name) => /-hook-.*\.sh/.test(name));
  return files.some((name) => (statIfPresent(join(directory, name))?.mtimeMs ?? 0) >= checked.mtimeMs);
}

/**
 * Claude Code loads the files only when a call needs them, which is after this. Nothing if none has changed. A hook
 * before each call would make a quick call a third slower.
 */
export function beforeTurn(call: HookCall, conversation: string): Outcome | undefined {
  const directory = conversationDirectory(call.env, conversation);
  return needsCheck(directory) ? check(call, directory) : undefined;
}

/** Repairs files that are growing in mid-turn, before they reach the limit. It waits for nobody. */
export function checkGrowth(directory: string, shell: string | undefined): RepairReport | undefined {
  const size = totalSize(envFilesIn(directory));
  if (size < HARMLESS_BYTES || size > SMALL_BYTES || !needsCheck(directory)) return undefined;
  const { done, problems, damage } = checkSession(directory, { waitMs: 0, shell });
  // What is left over, such as a writer that was in the way, is for the next check.
  if (problems.length > damage.length) removeIfPossible(noteOf(directory, 'checked'));
  if (damage.length > 0) bestEffort(UNWRITABLE, () => requestReload(directory, 0));
  return { done, problems: damage };
}

/** A line that a hook has left unfinished in mid-turn fails every command, with the shell's own status. */
function afterFailedCommand(call: HookCall, conversation: string): Outcome | undefined {
  const directory = conversationDirectory(call.env, conversation);
  const checkup = needsCheck(directory) ? check(call, directory) : undefined;
  if (!checkup?.damage.length) return checkup;
  bestEffort(UNWRITABLE, () => requestReload(directory, call.isInSupervisor ? 0 : RELOAD_WAIT_MS));
  return {
    ...checkup,
    forModel: "berth: a hook's env file had a broken line, which is now set aside. Retry the same call.",
  };
}

export function afterFailure(call: HookCall, conversation: string, error: string): Outcome | undefined {
  const directory = conversationDirectory(call.env, conversation);
  const isTooLong = /\b(?:E2BIG|ENAMETOOLONG)\b/.test(error);
  const isStuck = /\b(?:EEXIST|ENOTDIR|EACCES|EPERM|EROFS)\b/.test(error) && error.includes('session-env');
  // A command that ran may have printed anything.
  if (error.startsWith('Exit code')) return afterFailedCommand(call, conversation);
  if (!(isTooLong || isStuck)) return undefined;
  call.leaveSupervisor();
  const checkup = check(call, directory);
  const reload = isTooLong ? bestEffort(UNWRITABLE, () => requestReload(directory, RELOAD_WAIT_MS)) : undefined;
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
