import { chmodSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathsIn, removeIfPossible, UNWRITABLE } from '../../base/store/files.js';
import { readSetting } from '../../setup/user-files.js';
import { bestEffort, UNREACHABLE } from '../../system/errors.js';
import { listIfPresent } from '../../system/files.js';
import { entryAt } from '../../system/seen-file.js';
import { isConversationId, NOTES, noteOf, notesDirectory, sessionsRoot } from './layout.js';
import { findLive, hasUnrecorded } from './live.js';
import { type DirectoryFault, faultOf } from './session-dirs.js';

export interface SessionDirectory {
  path: string;
  /** `retained`: ended, but a resume would read what is in it. `dead`: may be removed. */
  state: 'live' | 'retained' | 'dead';
  fault?: DirectoryFault;
}

const DAY_MS = 24 * 3600_000;
const DEFAULT_RETENTION_DAYS = 30;
/** An unknown Claude Code may have made an empty directory for a hook that is about to write in it. */
const STARTING_MS = 10 * 60_000;

/** Changes nothing. */
export function inspectSessionDirectories(config: string): SessionDirectory[] {
  return [...survey(config)];
}

/** Removes dead sessions' directories, and returns their paths. */
export function collectSessionDirectories(config: string): string[] {
  return [...collectInSteps(config)].filter((path) => path !== undefined);
}

/** The same, with one step for each directory. A step gives the path if it removed it. */
export function* collectInSteps(config: string): Generator<string | undefined> {
  for (const { path, state } of survey(config))
    yield state === 'dead' && bestEffort([...UNWRITABLE, 'ENOTEMPTY'], () => remove(path)) ? path : undefined;
  const root = sessionsRoot(config);
  const noted = new Set(listIfPresent(notesDirectory(root)).map((name) => name.split('.')[0]));
  const { ids } = findLive(config);
  for (const id of noted) {
    if (!isConversationId(id) || ids.has(id)) continue;
    for (const note of NOTES) removeIfPossible(noteOf(join(root, id), note));
  }
}

function* survey(config: string): Generator<SessionDirectory> {
  const root = sessionsRoot(config);
  // Listed before the live sessions are, so that one which starts in between is in neither or in both.
  const ids = listIfPresent(root).filter(isConversationId);
  const live = findLive(config);
  const days = readSetting(join(config, 'settings.json'), ['cleanupPeriodDays']);
  const oldest = Date.now() - (typeof days === 'number' && days >= 1 ? days : DEFAULT_RETENTION_DAYS) * DAY_MS;
  let unsure: boolean | undefined;
  const isUnsure = (): boolean => {
    unsure ??= hasUnrecorded(live);
    return unsure;
  };
  const isDead = (id: string, path: string): boolean => {
    const found = entryAt(path);
    const names = found?.isDirectory() ? bestEffort(UNREACHABLE, () => readdirSync(path)) : undefined;
    if (!found || !names) return false;
    const entries = names.map((name) => entryAt(join(path, name)));
    if (names.length === 0) return found.mtimeMs < Date.now() - STARTING_MS || !isUnsure();
    if ([found, ...entries].some((entry) => !entry || entry.mtimeMs > oldest)) return false;
    const transcripts = pathsIn(join(config, 'projects')).map((project) => entryAt(join(project, `${id}.jsonl`)));
    return !transcripts.some((transcript) => transcript && transcript.mtimeMs > oldest) && !isUnsure();
  };
  for (const id of ids) {
    const path = join(root, id);
    yield { path, state: live.ids.has(id) ? 'live' : isDead(id, path) ? 'dead' : 'retained', fault: faultOf(path) };
  }
}

function remove(path: string): boolean {
  const names = readdirSync(path);
  // A directory that was empty when it was judged may have gained a file since.
  if (names.some((name) => (entryAt(join(path, name))?.mtimeMs ?? 0) > Date.now() - DAY_MS)) return false;
  if (faultOf(path) === 'read-only') chmodSync(path, 0o700);
  for (const name of names) rmSync(join(path, name), { recursive: true });
  rmdirSync(path);
  return true;
}
