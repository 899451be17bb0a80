// Looks at files that may be missing or forbidden, as an agent's or a user's can be at any time.
import { accessSync, rmSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort, DISK_FULL, type Expected, UNREACHABLE } from '../../system/errors.js';
import { listIfPresent, readText } from '../../system/files.js';
import { parseJson } from '../text/json.js';

export const UNWRITABLE: Expected = [...UNREACHABLE, ...DISK_FULL];

/** It follows links. */
export function statIfPresent(path: string): Stats | undefined {
  return bestEffort(UNREACHABLE, () => statSync(path, { throwIfNoEntry: false }));
}

/** `mode` is made of `constants.R_OK`, `W_OK` and `X_OK`. */
export function mayAccess(path: string, mode: number): boolean {
  return bestEffort(UNREACHABLE, () => accessSync(path, mode) ?? true) ?? false;
}

export function pathsIn(folder: string): string[] {
  return listIfPresent(folder).map((name) => join(folder, name));
}

/** For another program's file. Nothing checks that it has the shape `Content`. */
export function readJson<Content>(path: string): Content | undefined {
  return parseJson<Content>(readText(path));
}

export function removeIfPossible(path: string): void {
  bestEffort(UNWRITABLE, () => rmSync(path, { force: true }));
}
