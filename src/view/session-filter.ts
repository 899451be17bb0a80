import { type Nameable, resolveName, workspaceMatcher } from '../base/text/names.js';
import { currentDirectory } from '../system/paths.js';

interface Whose {
  session?: string;
  workspace?: string;
}

/** An id means its session. A folder name or a path means all that happened in that workspace, in ended sessions too. */
export function sessionFilter(word: string | undefined, past: readonly Whose[]): (entry: Whose) => boolean {
  if (word === undefined) return (): boolean => true;
  const directory = currentDirectory();
  const distinct = (key: keyof Whose): string[] => [...new Set(past.flatMap((entry) => entry[key] ?? []))];
  const isMeant = workspaceMatcher(word, directory);
  const workspaces = distinct('workspace').map((workspace): Nameable => ({ kind: 'workspace', workspace }));
  const sessions = distinct('session')
    .filter((id) => id === word || !workspaces.some(({ workspace }) => isMeant(workspace)))
    .map((id): Nameable => ({ kind: 'session', id, workspace: '' }));
  const found = resolveName(word, [...sessions, ...workspaces], { directory });
  if (found)
    return ({ session, workspace }): boolean => (found.id ? session === found.id : workspace === found.workspace);
  // With --follow, the first entry of a session or a workspace may be still to come.
  return ({ session, workspace }): boolean => session === word || (workspace !== undefined && isMeant(workspace));
}
