// Claude Code quotes a call's script a second time for a prefix, which can make a long command too long to start. Where
// nothing else needs the prefix, the helper stands in for the shell instead.
import { basename, isAbsolute } from 'node:path';
import { integrationPath } from '../../platform/call-helper.js';
import { isExecutable } from '../../platform/programs.js';
import type { Launch, Variables } from '../adapter.js';
import { settingsVariable } from './settings.js';

export const SHELL_SETTING = 'CLAUDE_CODE_SHELL';
/** Holds the shell that Claude Code would have used. */
export const REAL_SHELL = 'BERTH_CLAUDE_SHELL';

/** Undoes `standInForShell`, for a process that inherited it. */
export function restoreShell(env: Variables): void {
  const real = env[REAL_SHELL];
  if (!real || !/\/integrations\/claude\/shells\/\w+$/.test(env[SHELL_SETTING] ?? '')) return;
  if (real === env.SHELL) delete env[SHELL_SETTING];
  else env[SHELL_SETTING] = real;
  delete env[REAL_SHELL];
}

/** False if Berth can't tell which shell Claude Code would choose, or the settings would overrule the stand-in. */
export function standInForShell(launch: Launch): boolean {
  const { env } = launch;
  if ([SHELL_SETTING, 'SHELL'].some((name) => settingsVariable(name, launch) !== undefined)) return false;
  const shell = env[SHELL_SETTING] || env.SHELL || '';
  if (!/^(bash|zsh)$/.test(basename(shell)) || !isAbsolute(shell) || !isExecutable(shell)) return false;
  const folder = integrationPath('integrations', 'claude', 'shells');
  // Claude Code looks for these words anywhere in the path.
  if (/bash|zsh/.test(folder)) return false;
  env[REAL_SHELL] = shell;
  env[SHELL_SETTING] = `${folder}/${basename(shell)}`;
  return true;
}
