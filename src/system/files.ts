import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { sleepSync } from './clock.js';
import { bestEffort, errorCode, UNREACHABLE } from './errors.js';

/** Makes a directory and its parents. One that exists is success, whoever made it and whatever mkdir says. */
export function ensureDirectory(path: string, mode: number = 0o700): void {
  try {
    mkdirSync(path, { recursive: true, mode });
  } catch (error) {
    if (!bestEffort(UNREACHABLE, () => statSync(path).isDirectory())) throw error;
  }
  // Sync tools mark directories read-only, and some programs then get EEXIST when they make sure that one is there.
  if (process.platform === 'win32')
    bestEffort(UNREACHABLE, () => statSync(path).mode & 0o200 || chmodSync(path, 0o700));
}

/** Renames, retrying briefly while a Windows virus scanner or indexer holds either file. */
export function rename(from: string, to: string): void {
  for (let tries = 1; ; tries++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const held = process.platform === 'win32' && ['EPERM', 'EBUSY', 'EACCES'].includes(errorCode(error) ?? '');
      if (!held || tries === 8) throw error;
      sleepSync(10 * tries);
    }
  }
}

/** A reader sees the old content or the new, never a part. */
export function replaceFile(path: string, content: string | Uint8Array, mode: number = 0o600): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode });
    if (mode !== 0o600) chmodSync(temporary, mode);
    rename(temporary, path);
  } catch (error) {
    bestEffort(UNREACHABLE, () => rmSync(temporary, { force: true }));
    throw error;
  }
}

/** Nothing if there is no such file to read. A cgroup's file answers ENODEV or EINVAL while its group is being removed. */
export function readText(path: string): string | undefined {
  return bestEffort([...UNREACHABLE, 'EISDIR', 'ENODEV', 'EINVAL', 'ENOTSUP'], () => readFileSync(path, 'utf8'));
}

/** For a folder that is looked at often and is usually absent, where an error would cost many times the question. */
export function listIfPresent(folder: string): string[] {
  return (existsSync(folder) && bestEffort(UNREACHABLE, () => readdirSync(folder))) || [];
}
