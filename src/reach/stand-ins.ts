// A stand-in is a copy of the call helper under a tool's name, ahead of that tool on PATH. Each has a folder of its own,
// so that a tool which is not installed does not appear to be.
import { delimiter } from 'node:path';
import { integrationPath } from '../platform/call-helper.js';
import { readText } from '../platform/files.js';
import { findProgram, HAS_SH } from '../platform/programs.js';
import { shellQuote } from '../text/printable.js';

/** WSL adds Windows' own folders to PATH, and each look into one costs about as much as a quick command. */
const SLOW_FOLDERS = '/mnt/[a-z]/*';
const SYSTEM_ZSHENV = ['/etc/zshenv', '/etc/zsh/zshenv'];
/** A bash that is given a command reads no file unless BASH_ENV is set or it is a login shell. A zsh always does. */
const BASH_READS_FILES = [`unless "\${BASH_ENV}" ''`, ...['-l', '-lc', '--login'].map((flag) => `if-argument ${flag}`)];
const ZSH_READS_FILES = '';
const STAND_IN_FOLDER = /\/integrations\/stand-ins\/[^/]+$/;

function folderOf(name: string): string {
  return integrationPath('integrations', 'stand-ins', name);
}

/** A search path that starts with the stand-ins of those tools that it holds. */
export function withStandIns(searchPath: string, tools: readonly string[]): string {
  if (!HAS_SH) return searchPath;
  const entries = searchPath.split(delimiter);
  const real = entries.filter((entry) => !STAND_IN_FOLDER.test(entry)).join(delimiter);
  const folders = tools.filter((tool) => findProgram(tool, real)).map(folderOf);
  return [...folders, ...entries.filter((entry) => !folders.includes(entry))].join(delimiter);
}

/**
 * Has a shell read Berth's start-up file in place of the one that `variable` leads to, if one of the conditions holds.
 * That file reads the user's.
 */
function startUpStatements(shell: string, variable: string, value: string, conditions: string[]): string[] {
  const own = `BERTH_OWN_${variable}`;
  // If BERTH_START_UP is set, an outer call's shell did not read the file, and the variable still leads to it.
  const isNeeded = `unless "\${BERTH_STAND_INS}" '' if "\${berth_restores_stand_ins}" '' if-unset BERTH_START_UP`;
  const applies = `if "/\${berth_program}" '*/${shell}' ${isNeeded}`;
  const steps = [
    `export ${own}="\${${variable}}"`,
    `if-unset ${variable} unset ${own}`,
    `export BERTH_START_UP=${shellQuote(folderOf('start-up'))}`,
    `export ${variable}=${shellQuote(value)}`,
  ];
  return [
    ...conditions.map((condition) => `${applies} ${condition} berth_start_up=${shell}`),
    ...steps.map((step) => `if "\${berth_start_up}" ${shell} ${step}`),
  ];
}

/** What the call helper does to keep these tools' stand-ins at the front of a call's PATH. */
export function standInStatements(tools: readonly string[]): string[] {
  if (!HAS_SH) return [];
  // The system's file comes before any other, and may choose the user's folder by whether ZDOTDIR is set.
  const mayMoveZdotdir = !SYSTEM_ZSHENV.some((file) => /^[^#\n]*ZDOTDIR/m.test(readText(file) ?? ''));
  return [
    'unset BERTH_STAND_INS',
    // The helper reads the settings a second time if they turn out to be stale.
    'berth_start_up=',
    `berth_slow_folders=${shellQuote(SLOW_FOLDERS)}`,
    ...tools.map((tool) => `stand-in ${shellQuote(folderOf(tool))} ${tool}`),
    // bash expands this value, which would mangle a path that has a dollar sign in it.
    ...startUpStatements('bash', 'BASH_ENV', '$BERTH_START_UP/start-up.sh', BASH_READS_FILES),
    ...(mayMoveZdotdir ? startUpStatements('zsh', 'ZDOTDIR', folderOf('start-up'), [ZSH_READS_FILES]) : []),
  ];
}
