// Lets a workspace's folder name, or a path such as `.`, stand for the session that runs there.

import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { ListedSession, Listing } from '../base/protocol/messages/listing.js';
import { BerthError } from '../system/errors.js';
import { workspaceOf } from '../system/paths.js';

function isPath(word: string): boolean {
  return word === '.' || word === '..' || /[\\/]/.test(word);
}

/** Those of the workspaces that a word can mean. A relative path starts at `directory`. */
export function workspacesNamed(word: string, workspaces: readonly string[], directory: string): string[] {
  const known = [...new Set(workspaces)];
  // The root folder's name is empty too, and an unset variable must not mean it.
  if (word === '') return [];
  if (!isPath(word)) return known.filter((workspace) => basename(workspace) === word);
  const path = resolve(directory, word);
  // A mistyped path must not mean the work tree around it. A work tree that was removed still answers to its own path.
  const wanted = existsSync(path) ? workspaceOf(path) : path;
  return known.filter((workspace) => workspace === wanted);
}

/** A session that is nested in another of the same workspace goes with that one, and is no second meaning. */
function sessionsNamed(word: string, { sessions }: Listing, directory: string): ListedSession[] {
  const all = sessions.map(({ workspace }) => workspace);
  const workspaces = workspacesNamed(word, all, directory);
  const isInside = ({ parent }: ListedSession, workspace: string): boolean => {
    const above = sessions.find(({ id }) => id === parent);
    return !!above && (above.workspace === workspace || isInside(above, workspace));
  };
  return sessions.filter((one) => workspaces.includes(one.workspace) && !isInside(one, one.workspace));
}

/** By its id, its agent's pid, or the start of its id. Digits alone are a pid, and never the start of an id. */
function sessionsById(word: string, { sessions }: Listing): { exact?: ListedSession; starting: ListedSession[] } {
  return {
    exact: sessions.find(({ id, pid }) => id === word || String(pid) === word),
    starting: /^(?!\d+$).{3}/.test(word) ? sessions.filter(({ id }) => id.startsWith(word)) : [],
  };
}

function describe({ id, agent, workspace }: ListedSession): string {
  return `${id} (${agent} in ${workspace})`;
}

function ambiguous(word: string, meanings: readonly string[]): BerthError {
  return new BerthError('ambiguous', `${word} could mean ${meanings.join(' or ')}. Give the id instead.`);
}

/** The one session that a word means. Nothing if it means none. */
export function findSession(word: string, listing: Listing, directory: string): ListedSession | undefined {
  const { exact, starting } = sessionsById(word, listing);
  if (exact) return exact;
  const found = [...new Set([...sessionsNamed(word, listing, directory), ...starting])];
  if (found.length > 1) throw ambiguous(word, found.map(describe));
  return found[0];
}

export function noSession(word: string, directory: string): BerthError {
  const fault = isPath(word) ? `no session runs in ${resolve(directory, word)}` : `there is no session ${word}`;
  return new BerthError('not-found', `${fault}. Find the id with \`berth ps\`.`);
}

/** Puts the session's id in the place of a workspace's name, also in `NAME.CALL`. Any other word stays as it is. */
export function idFor(word: string, listing: Listing, directory: string): string {
  const named = sessionsNamed(word, listing, directory);
  const bearers = [
    ...listing.kept
      .filter(({ name, pid }) => name === word || String(pid) === word)
      .map(({ pid, workspace }) => ({ workspace, label: `pid ${pid} (kept in ${workspace})` })),
    ...(listing.containers ?? [])
      .filter(({ name }) => name === word)
      .map(({ id, workspace }) => ({ workspace, label: `${id.slice(0, 12)} (a container of ${workspace})` })),
  ];
  // People name a project's server after the project, and `berth keep` tells them to stop it by that name.
  const near = [workspaceOf(directory), ...named.map(({ workspace }) => workspace)];
  if (bearers.some(({ workspace }) => near.includes(workspace)) || sessionsById(word, listing).exact) return word;
  if (named.length > 0) {
    if (bearers.length > 0) throw ambiguous(word, [...named.map(describe), ...bearers.map(({ label }) => label)]);
    return findSession(word, listing, directory)?.id ?? word;
  }
  const [, name = '', call] = /^(.+)\.(\d+)$/.exec(word) ?? [];
  const hasCall = ({ id, calls }: ListedSession): boolean => calls.some((one) => one.id === `${id}.${call}`);
  const caller = listing.sessions.find((one) => basename(one.workspace) === name && hasCall(one));
  if (caller && bearers.length === 0) return `${caller.id}.${call}`;
  if (isPath(word) && bearers.length === 0) throw noSession(word, directory);
  return word;
}
