// A listing, by workspace.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Listing, Overview } from '../base/protocol/messages/listing.js';
import { isPath, resolveName } from '../base/text/names.js';
import { BerthError } from '../system/errors.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';

type Placed = Listing & Pick<Overview, 'brokers'>;

/** Those for which something runs or is listed. */
export function workspacesIn({ sessions, kept, containers = [], brokers }: Placed): string[] {
  const running = brokers.filter(({ pid }) => pid !== null);
  return [...new Set([...sessions, ...kept, ...containers, ...running].map(({ workspace }) => workspace))];
}

/** The workspace that a folder's name or a path means. It may have been removed, even under the user's own shell. */
export function requireWorkspace(word: string, listing: Placed): string {
  const { PWD = '/' } = process.env;
  const directory = currentDirectory();
  const path = resolve(directory === '/' && !existsSync(PWD) ? PWD : directory, word);
  const candidates = workspacesIn(listing).map((workspace) => ({ kind: 'workspace', workspace }) as const);
  const found = resolveName(isPath(word) ? path : word, candidates, { directory });
  if (found) return found.workspace;
  // A bare name must not mean the work tree around a folder of that name.
  const own = word !== '' && existsSync(path) ? workspaceOf(path) : undefined;
  if (own && (isPath(word) || own === path)) return own;
  throw new BerthError('not-found', `nothing runs for a workspace ${word}. See the workspaces with \`berth ps\`.`);
}

export function inWorkspace(listing: Overview, workspace: string): Overview {
  const isOwn = (one: { workspace: string | null }): boolean => one.workspace === workspace;
  const sessions = listing.sessions.filter(isOwn);
  const hasSession = (id: string | null): boolean => sessions.some((session) => session.id === id);
  return {
    trees: listing.trees.filter((tree) => tree.sessions.some(hasSession)),
    sessions,
    kept: listing.kept.filter(isOwn),
    brokers: listing.brokers.filter(isOwn),
    alerts: listing.alerts.filter(isOwn),
    containers: listing.containers?.filter(isOwn),
    filesInMemory: listing.filesInMemory?.filter(({ session }) => hasSession(session)),
    removedWorkspaces: listing.removedWorkspaces?.filter((one) => one === workspace),
  };
}
