// Claude Code reads the env files once and caches the text. It forgets the text when a FileChanged hook has run, so
// each session watches one file of Berth's, and anyone can ask for a reload by rewriting that file.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { readJson } from '../../base/store/files.js';
import { sleepSync } from '../../system/clock.js';
import { ensureDirectory } from '../../system/files.js';
import { isAlive, processes } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import { noteOf } from './layout.js';

export interface Watch {
  version: 1;
  realm: string;
  agent: Identity;
  /** The conversation in whose directory this one's start hooks were told to write, if that is another. */
  writtenUnder?: string;
  /** Whether they were told so at the latest start. */
  writtenLast?: boolean;
  /** When the file was last written, which also makes each request a change. */
  at: number;
}

/** `unwatched`: the session has ended, or started without Berth's hooks. */
export type Reload = 'reloaded' | 'requested' | 'unwatched';

/** The cache is dropped when the hook has exited, a moment after it has answered. */
const HOOK_EXIT_MS = 150;
/** A process in a container or an earlier boot can't be checked from here. */
const FOREIGN_TRUSTED_MS = 30 * 24 * 3600_000;

export function readWatch(directory: string): Watch | undefined {
  const watch = readJson<Watch>(noteOf(directory, 'reload'));
  return watch?.version === 1 && Number.isInteger(watch.agent?.pid) ? watch : undefined;
}

/** Returns the path that Claude Code must watch. */
export function writeWatch(directory: string, watch: Omit<Watch, 'version' | 'at'>): string {
  const path = noteOf(directory, 'reload');
  ensureDirectory(dirname(path));
  writeFileSync(path, JSON.stringify({ ...watch, version: 1, at: Date.now() }), { mode: 0o600 });
  return path;
}

export function mayBeAlive({ realm, agent, at }: Watch): boolean {
  return realm === processes.realm() ? isAlive(agent) : Date.now() - at < FOREIGN_TRUSTED_MS;
}

/** Claude Code lets a changed file rest for half a second before it runs the hook. */
export function requestReload(directory: string, waitMs: number): Reload {
  const watch = readWatch(directory);
  if (!watch || !mayBeAlive(watch)) return 'unwatched';
  const answer = noteOf(directory, 'reloaded');
  rmSync(answer, { force: true });
  writeWatch(directory, watch);
  for (const deadline = Date.now() + waitMs; !existsSync(answer); sleepSync(20)) {
    if (Date.now() >= deadline) return 'requested';
  }
  sleepSync(HOOK_EXIT_MS);
  return 'reloaded';
}
