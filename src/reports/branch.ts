import { readGitFile } from '../system/repository.js';

/** The branch that a work tree is on, or the start of its commit's hash. */
export function readBranch(workspace: string): string | null {
  const head = readGitFile(workspace, 'HEAD');
  const branch = /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
  // A repository that keeps its references in a reftable has only this placeholder in HEAD.
  if (branch === '.invalid') return null;
  return branch ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
}
