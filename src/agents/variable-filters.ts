import { join } from 'node:path';
import { workspaceOf } from '../system/paths.js';
import { readSettings } from './settings-files.js';

/** Whether a setting is named in the user's file, or in the project's at `relative`. */
export function settingsMention(setting: string, userFile: string, cwd: string, relative: string): boolean {
  const files = [userFile, join(cwd, relative), join(workspaceOf(cwd), relative)];
  return files.some((file) => readSettings(file)?.includes(setting));
}
