// Git's files are read directly, because running git would cost a process and would act on the repository's own config.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bestEffort, UNREACHABLE } from './errors.js';
import { readText } from './files.js';
import { realPath } from './paths.js';

const LARGEST_FILE = 4096;

/** An agent can write these files, and reading a pipe in their place would hang. */
function readSmallFile(path: string): string {
  const found = bestEffort(UNREACHABLE, () => statSync(path));
  return (found?.isFile() && found.size <= LARGEST_FILE && readText(path)?.trim()) || '';
}

/** In a linked work tree or a submodule, `.git` is a file that says where the folder is. */
function gitFolderOf(workspace: string): string {
  return resolve(workspace, /^gitdir: (.+)/.exec(readSmallFile(join(workspace, '.git')))?.[1] ?? '.git');
}

/** One of the work tree's own files in git's folder, or nothing. */
export function readGitFile(workspace: string, name: string): string {
  return readSmallFile(join(gitFolderOf(workspace), name));
}

/** A path that is the same for all work trees of one repository, and for no other workspace. */
export function repositoryOf(workspace: string): string {
  return realPath(resolve(gitFolderOf(workspace), readGitFile(workspace, 'commondir')));
}
