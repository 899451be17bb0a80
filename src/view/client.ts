import { ask } from '../base/protocol/connect.js';
import type { KeptUnderName, ListedKept, Stopped } from '../base/protocol/messages/kept.js';
import type { ListedSession, Listing } from '../base/protocol/messages/listing.js';
import type { Kept } from '../base/protocol/messages/sessions.js';
import { isPath, type Nameable, noSession, resolveName } from '../base/text/names.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';

/** Longer than any grace period that a person would sit through. */
const STOP_MS = 120_000;

export interface TargetOptions {
  /** A directory in the workspace where a name is looked for first. The default is the current one. */
  workspace?: string;
}

export interface KeepOptions extends TargetOptions {
  name?: string;
  /** Stops it with its workspace's last session, or after this many milliseconds. */
  until?: 'workspace' | number;
}

function workspaceFor({ workspace = currentDirectory() }: TargetOptions): string {
  return workspaceOf(workspace);
}

function nameablesIn({ sessions, kept, containers = [] }: Listing): Nameable[] {
  const calls = sessions.flatMap(({ calls, workspace }) => calls.map(({ id }) => ({ id, workspace })));
  return [
    ...sessions.map((session): Nameable => ({ ...session, kind: 'session' })),
    ...calls.map((call): Nameable => ({ ...call, kind: 'call' })),
    ...kept.map((entry): Nameable => ({ ...entry, kind: 'kept' })),
    ...containers.map((container): Nameable => ({ ...container, kind: 'container' })),
  ];
}

/** The one running session that a word means. */
export function requireSession(word: string, { sessions }: Listing): ListedSession {
  const directory = currentDirectory();
  const candidates = sessions.map((session) => ({ ...session, kind: 'session' as const }));
  const found = resolveName(word, candidates, { directory });
  if (!found) throw noSession(word, directory);
  return found;
}

/**
 * Stops a tree, a session, a call, a kept name or `:PORT`, and resolves when nothing of it is left. A session may be
 * given by its workspace's folder name, or by a path such as `.`.
 */
export async function stop(target: string, options: TargetOptions = {}): Promise<Stopped> {
  const patience = { timeoutMs: STOP_MS };
  const directory = options.workspace ?? currentDirectory();
  const listed = target.startsWith(':') ? [] : nameablesIn(await ask('session.list', {}, patience));
  const found = resolveName(target, listed, { directory });
  if (!found && isPath(target)) throw noSession(target, directory);
  // The listing of containers can be some seconds old, so the supervisor has the last word on names.
  const id = (found?.kind !== 'container' && found?.id) || target;
  const kept = await ask('kept.stop', { target: id, workspace: workspaceFor(options) }, patience);
  return kept ?? ask('session.stop', { id }, patience);
}

/** A name could mean a namesake once its workspace has been removed, and the pid of one that has ended may be reused. */
export function stopKept({ name, workspace, pid, state }: ListedKept): Promise<Stopped> {
  return state === 'ended' ? ask('kept.clear', { target: name, workspace }) : stop(String(pid));
}

/** Lets a pid, a call, `:PORT` or a lingering name outlive its session. `session` is null if it had none. */
export function keep(target: number | string, options: KeepOptions = {}): Promise<Kept & Partial<KeptUnderName>> {
  const { name, until } = options;
  return ask('kept.keep', { target: String(target), workspace: workspaceFor(options), name, until });
}
