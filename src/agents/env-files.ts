// Of the agents, only Claude Code inlines env files. This is what the rest of Berth needs to know of that.
import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { type BudgetOptions, type Fitting, fitEnvFiles } from '../base/envfile/budget.js';
import { explainFailure } from '../base/envfile/read.js';
import { BerthError } from '../system/errors.js';
import { envFilesIn, isHookFile } from './claude/layout.js';
import { type Reload, requestReload } from './claude/reload.js';

export interface RepairedFiles extends Fitting {
  /** For a session's files: whether the running session has loaded them again. */
  reload?: Reload;
}

export const ENV_FILE_VARIABLE = 'CLAUDE_ENV_FILE';
export const RELOAD_ADVICE =
  'If its session is still running and stuck, run berth setup claude, then type /compact in that session.';
const RELOAD_WAIT_MS = 5000;

export function defaultEnvFile(env: NodeJS.ProcessEnv = process.env): string {
  const file = env[ENV_FILE_VARIABLE];
  if (file) return file;
  const where = 'Claude Code sets it for SessionStart, CwdChanged and FileChanged hooks';
  throw new BerthError('usage', `${ENV_FILE_VARIABLE} is not set: ${where}. Elsewhere, name the file with --file.`);
}

/** A hook's file, or a session's directory, stands for all of that session's files, since they share one budget. */
export function repairAndReload(paths: string[], options: BudgetOptions = {}): RepairedFiles[] {
  const sessions = new Set<string>();
  const loose = new Set<string>();
  for (const path of paths.map((given) => resolve(given))) {
    if (!isDirectory(path)) isHookFile(path) ? sessions.add(dirname(path)) : loose.add(path);
    else if (basename(dirname(path)) === 'session-env' || envFilesIn(path).length > 0) sessions.add(path);
    else throw new BerthError('not-a-file', `${path} is a directory without hooks' env files. Name the file itself.`);
  }
  const results = [...sessions].map((directory): RepairedFiles => {
    const fitting = fitEnvFiles(envFilesIn(directory), options);
    // A reload runs FileChanged hooks, so one that asked for it would never stop.
    const inHook = dirname(resolve(process.env[ENV_FILE_VARIABLE] ?? '/')) === directory;
    return inHook ? fitting : { ...fitting, reload: requestReload(directory, RELOAD_WAIT_MS) };
  });
  // Nothing says that these are inlined at all, so they stay in line until no command could start.
  return loose.size > 0 ? [...results, fitEnvFiles([...loose], { move: 'over', ...options })] : results;
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw explainFailure(path, error);
  }
}
