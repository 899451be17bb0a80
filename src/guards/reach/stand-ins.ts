// A stand-in is a shim under a program's name, ahead of that program on PATH. Each has a folder of its own, so that a
// program which is not installed does not appear to be.
import { basename, delimiter, dirname } from 'node:path';
import { findPastLaunchers } from '../../setup/past-launchers.js';
import { installShim, integrationPath, type Shim } from '../../system/call-helper.js';
import { readText } from '../../system/files.js';
import type { Fields } from '../../system/helper-fields.js';
import { packagePath } from '../../system/paths.js';

/** WSL adds Windows' own folders to PATH, and each look into one costs about as much as a quick command. */
const SLOW_FOLDERS = '/mnt/[a-z]/*';
const SYSTEM_ZSHENV = ['/etc/zshenv', '/etc/zsh/zshenv'];

export function standIn(name: string, fields: Fields): Shim {
  return { path: `integrations/stand-ins/${name}/${name}`, fields };
}

export function killStandIns(): Shim[] {
  const command = [process.execPath, packagePath('dist', 'kill-by-name.cjs')];
  return ['fuser', 'killall', 'pkill'].map((name) => standIn(name, { role: 'deputy', command }));
}

function foldersOf(standIns: readonly Shim[]): string[] {
  return standIns.flatMap((shim) => installShim(shim) ?? []).map((path) => dirname(path));
}

/** A search path that starts with the stand-ins of those programs that it holds. */
export function withStandIns(searchPath: string, standIns: readonly Shim[]): string {
  const folders = foldersOf(standIns.filter(({ path }) => findPastLaunchers(basename(path), searchPath)));
  return [...folders, ...searchPath.split(delimiter).filter((entry) => !folders.includes(entry))].join(delimiter);
}

/** What the call helper needs to keep these stand-ins at the front of a call's PATH. */
export function standInFields(standIns: readonly Shim[]): Fields {
  return {
    stand_in: foldersOf(standIns),
    slow_folders: SLOW_FOLDERS,
    start_up: integrationPath('integrations', 'stand-ins', 'start-up'),
    // The system's file comes before any other, and may choose the user's folder by whether ZDOTDIR is set.
    keeps_zdotdir: SYSTEM_ZSHENV.some((file) => /^[^#\n]*ZDOTDIR/m.test(readText(file) ?? '')),
  };
}
