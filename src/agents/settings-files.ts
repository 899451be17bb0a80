import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statIfPresent } from '../base/store/files.js';
import { bestEffort, UNREACHABLE } from '../system/errors.js';
import { workspaceOf } from '../system/paths.js';

const LARGEST_BYTES = 4 * 1024 * 1024;

/** The supervisor reads these, and a cloned repository could put a link to a device or a pipe in the place of one. */
export function readSettings(file: string): string | undefined {
  const found = statIfPresent(file);
  if (!found?.isFile() || found.size > LARGEST_BYTES) return undefined;
  return bestEffort(UNREACHABLE, () => new TextDecoder().decode(readFileSync(file)));
}

/** Whether a setting is named in the user's file, or in the project's at `relative`. */
export function settingsMention(setting: string, userFile: string, cwd: string, relative: string): boolean {
  const files = [userFile, join(cwd, relative), join(workspaceOf(cwd), relative)];
  return files.some((file) => readSettings(file)?.includes(setting));
}
