import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readText } from '../platform/files.js';
import { attempt } from '../text/errors.js';

const LARGEST_FILE = 4096;

/** An agent can write these files, and reading a pipe in their place would hang `top`. */
function readSmallFile(path: string): string {
  const found = attempt(() => statSync(path));
  return (found?.isFile() && found.size <= LARGEST_FILE && readText(path)?.trim()) || '';
}

/**
 * The branch that a work tree is on, or the start of its commit's hash. It reads git's files, because running git
 * would cost a process for each session at each update, and would act on the repository's own config.
 */
export function readBranch(workspace: string): string | null {
  // In a linked work tree or a submodule, `.git` is a file that says where the folder is.
  const gitFolder = /^gitdir: (.+)/.exec(readSmallFile(join(workspace, '.git')))?.[1] ?? '.git';
  const head = readSmallFile(resolve(workspace, gitFolder, 'HEAD'));
  const branch = /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
  // A repository that keeps its references in a reftable has only this placeholder in HEAD.
  if (branch === '.invalid') return null;
  return branch ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
}
