import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { readText } from '../system/files.js';
import { findProgram } from '../system/host.js';
import { realPath } from '../system/paths.js';
import type { Obstacle } from './change.js';
import { launcherDirectory, receiptPath, type SetupContext, type SetupTarget } from './description.js';
import { namesOwnFile } from './entries.js';
import { findPastLaunchers } from './past-launchers.js';
import { planSetup, planUndo } from './plan.js';
import { readReceipt } from './receipt.js';
import { launcherFiles } from './scripts.js';

export interface SetupStatus {
  agent: string;
  installed: boolean;
  /**
   * `outdated`: running setup again would change something. `broken`: a file that setup installed is missing.
   * `launcher-only`: the agent's own files can't be changed, and have nothing of Berth's.
   */
  state: 'none' | 'current' | 'outdated' | 'broken' | 'launcher-only';
  /** The files that setup would change. */
  stale: string[];
  obstacles: Obstacle[];
  /** The agent's own settings have this release's entries. */
  hasEntries: boolean;
  /** `onPath`: typing the agent's name runs the launcher. */
  launcher?: { file: string; onPath: boolean };
}

export function isInstalled(target: SetupTarget, context: SetupContext): boolean {
  if (findPastLaunchers(target.name, context.env.PATH)) return true;
  return existsSync(target.setup(context).sign ?? '');
}

export function isSetUp(target: SetupTarget, context: SetupContext): boolean {
  if (existsSync(receiptPath(context, target.name))) return true;
  return planUndo(target, context).changes.some(({ file }) => file !== context.berth);
}

export function launcherStatus(target: SetupTarget, context: SetupContext): SetupStatus['launcher'] {
  const first = findProgram(target.name, context.env.PATH ?? '');
  const onPath = first !== undefined && realPath(dirname(first)) === realPath(launcherDirectory(context));
  const [program] = launcherFiles(target, context);
  return program && { file: program.file, onPath };
}

/** Changes nothing. */
export function setupStatus(target: SetupTarget, context: SetupContext): SetupStatus {
  const { changes, obstacles } = planSetup(target, context);
  const known = { agent: target.name, installed: isInstalled(target, context) };
  if (!isSetUp(target, context)) return { ...known, state: 'none', stale: [], obstacles: [], hasEntries: false };
  // A file that only this release installs has not been lost. With no receipt, any may have been.
  const receipt = readReceipt(receiptPath(context, target.name));
  const wasInstalled = (file: string): boolean => !receipt || file === context.berth || receipt.files.includes(file);
  const missing = changes.some(
    ({ file, kind, before }) => kind === 'installed' && before === undefined && wasInstalled(file),
  );
  const isOutdated =
    changes.length > 0 || obstacles.some(({ file }) => namesOwnFile(readText(file) ?? '', context.directory));
  const state = missing ? 'broken' : isOutdated ? 'outdated' : obstacles.length > 0 ? 'launcher-only' : 'current';
  const hasEntries = obstacles.length === 0 && !changes.some(({ kind }) => kind === 'settings');
  const launcher = launcherStatus(target, context);
  return { ...known, state, stale: changes.map(({ file }) => file), obstacles, hasEntries, launcher };
}
