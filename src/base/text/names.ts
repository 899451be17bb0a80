// The one rule for what a word means in `berth stop`, `keep`, `limit`, `log`, `logs`, `report` and `broker`.
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { BerthError } from '../../system/errors.js';
import { workspaceOf } from '../../system/paths.js';

/** Something that a word can mean. Add fields of your own to get them back with the answer. */
export interface Nameable {
  kind: 'session' | 'call' | 'kept' | 'container' | 'broker' | 'workspace';
  workspace: string;
  /** Of a session, a call or a container. */
  id?: string;
  pid?: number | null;
  /** Of a session, what is kept, a container or a broker. Several workspaces can each have one of a name. */
  name?: string;
  /** The id of the session that a session is nested in. */
  parent?: string | null;
}

export interface Scope {
  /** Where the user is. Its workspace is searched first, and a relative path starts here. */
  directory: string;
  /** Whether a name may mean something in another workspace. The default is true. */
  anywhere?: boolean;
}

/** The fewest characters that may stand for an id. */
const SHORTEST_PREFIX: Partial<Record<Nameable['kind'], number>> = { session: 3, container: 12 };

export function isPath(word: string): boolean {
  return word === '.' || word === '..' || /[\\/]/.test(word);
}

/** A test of whether a word is a workspace's folder name, or a path inside it. */
export function workspaceMatcher(word: string, directory: string): (workspace: string) => boolean {
  // The root folder's name is empty too, and an unset variable must not mean it.
  if (!isPath(word)) return (workspace): boolean => word !== '' && basename(workspace) === word;
  const path = resolve(directory, word);
  // A mistyped path must not mean the work tree around it. A work tree that was removed still answers to its own path.
  const wanted = existsSync(path) ? workspaceOf(path) : path;
  return (workspace): boolean => workspace === wanted;
}

function startsId(word: string, { kind, id }: Nameable): boolean {
  // A few digits are a pid that was meant for `kill`.
  return word.length >= (SHORTEST_PREFIX[kind] ?? Infinity) && !/^\d{1,11}$/.test(word) && !!id?.startsWith(word);
}

/** A session that is nested in another of the same workspace goes with that one, and is no second meaning. */
function isNestedIn(workspace: string, { parent }: Nameable, all: readonly Nameable[]): boolean {
  const above = parent ? all.find(({ id }) => id === parent) : undefined;
  return !!above && (above.workspace === workspace || isNestedIn(workspace, above, all));
}

/** What the word can mean, in the first of these ways that gives anything. */
function meaningsOf<Item extends Nameable>(word: string, all: readonly Item[], scope: Scope): Item[] {
  const exact = all.find(({ id, pid }) => id === word || (!!pid && String(pid) === word));
  if (exact) return [exact];

  const bearers = all.filter(({ name }) => name === word);
  const processes = bearers.filter(({ kind }) => kind !== 'container');
  const named = processes.length > 0 ? processes : bearers;
  const here = workspaceOf(scope.directory);
  const near = named.filter(({ workspace }) => workspace === here);
  if (near.length > 0 || scope.anywhere === false) return near;

  const isMeant = workspaceMatcher(word, scope.directory);
  const places = all.filter(
    (one) =>
      ['session', 'workspace'].includes(one.kind) && isMeant(one.workspace) && !isNestedIn(one.workspace, one, all),
  );
  // People name a project's server after the project, and `berth keep` tells them to stop it by that name.
  const namesakes = named.filter(({ workspace }) => places.some((place) => place.workspace === workspace));
  if (namesakes.length > 0) return namesakes;
  if (places.length === 0 && named.length > 0) return named;

  const [, owner = '', number] = /^(.+)\.(\d+)$/.exec(word) ?? [];
  const isCall = ({ kind, id = '', workspace }: Item): boolean => {
    const [session, own] = id.split('.');
    if (kind !== 'call' || own !== number) return false;
    return basename(workspace) === owner || startsId(owner, { kind: 'session', id: session, workspace });
  };
  return [...new Set([...places, ...named, ...all.filter((one) => startsId(word, one) || isCall(one))])];
}

function describe({ kind, id, pid, workspace }: Nameable): string {
  if (kind === 'workspace') return workspace;
  return `${id?.slice(0, kind === 'container' ? 12 : undefined) ?? (pid ? `pid ${pid}` : 'one')} (${kind} in ${workspace})`;
}

/**
 * The one thing that a word means, or nothing. An id or a pid comes first, then a name in the user's own workspace. After
 * those, the word must fit exactly one thing: a name elsewhere, a workspace's folder or path, or the start of an id.
 */
export function resolveName<Item extends Nameable>(word: string, all: readonly Item[], scope: Scope): Item | undefined {
  const found = meaningsOf(word, all, scope);
  if (found.length <= 1) return found[0];
  const next = found.every(({ id, pid }) => id ?? pid) ? 'Give the id or the pid' : "Give the workspace's path";
  throw new BerthError('ambiguous', `${word} could mean ${found.map(describe).join(' or ')}. ${next} instead.`);
}

export function noSession(word: string, directory: string, lister: string = 'berth ps'): BerthError {
  const fault = isPath(word) ? `no session runs in ${resolve(directory, word)}` : `there is no session ${word}`;
  return new BerthError('not-found', `${fault}. Find the id with \`${lister}\`.`);
}
