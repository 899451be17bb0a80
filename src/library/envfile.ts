import { defaultEnvFile, type RepairedFiles, repairAndReload } from '../agents/env-files.js';
import type { Repair } from '../base/envfile/repair.js';
import { setInEnvFile } from '../base/envfile/set.js';

export type { Repair as EnvFileChange, RepairedFiles as RepairedEnvFiles };

export interface SetEnvFileOptions {
  /** Default `$CLAUDE_ENV_FILE`. It is made, with mode 0600, if it is missing. */
  file?: string;
}

export interface RepairEnvFilesOptions {
  /** The longest command line. Default: this platform's. */
  limit?: number;
  /** How long to wait for another writer to close a file. Default 2000. */
  waitMs?: number;
}

/** Makes a hook's env file export these values. The file does not grow however often this runs. */
export function setEnvFile(variables: Record<string, string | Uint8Array>, { file }: SetEnvFileOptions = {}): Repair {
  return setInEnvFile(file ?? defaultEnvFile(), variables);
}

/** Does what `berth envfile repair` does, and returns one result for each group of files that share a budget. */
export function repairEnvFiles(files: string[], { limit, waitMs }: RepairEnvFilesOptions = {}): RepairedFiles[] {
  return repairAndReload(files, { limit, waitMs });
}
