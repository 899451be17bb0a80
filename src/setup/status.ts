import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath } from '../platform/paths.js';
import { findProgram } from '../platform/programs.js';
import type { Obstacle } from './change.js';
import { launcherDirectory, type SetupContext, type SetupTarget } from './description.js';
import { findPastLaunchers } from './past-launchers.js';
import { planSetup, planUndo } from './plan.js';
import { readReceipt, receiptPath } from './receipt.js';
import { launcherOf } from './scripts.js';

export interface SetupStatus {
  agent: string;
  installed: boolean;
  /** `outdated`: running setup again would change something. `broken`: a script that settings name is missing. */
  state: 'none' | 'current' | 'outdated' | 'broken';
  /** The files that setup would change. */
  stale: string[];
  obstacles: Obstacle[];
  /** `onPath`: typing the agent's name runs the launcher. */
  launcher?: { file: string; onPath: boolean };
}

export function isInstalled(target: SetupTarget, context: SetupContext): boolean {
  if (findPastLaunchers(target.program ?? target.name, context.env.PATH)) return true;
  return target.setup(context).signs?.some((path) => existsSync(path)) ?? false;
}

export function isSetUp(target: SetupTarget, context: SetupContext): boolean {
  if (existsSync(receiptPath(context, target.name))) return true;
  return planUndo(target, context).changes.some(({ file }) => file !== context.berth);
}

export function launcherStatus(target: SetupTarget, context: SetupContext): { file: string; onPath: boolean } {
  const first = findProgram(target.program ?? target.name, context.env.PATH ?? '');
  const onPath = first !== undefined && realPath(dirname(first)) === realPath(launcherDirectory(context));
  return { file: launcherOf(target, context).file, onPath };
}

/** Changes nothing. */
export function setupStatus(target: SetupTarget, context: SetupContext): SetupStatus {
  const { changes, obstacles, description } = planSetup(target, context);
  const known = { agent: target.name, installed: isInstalled(target, context) };
  if (!isSetUp(target, context)) return { ...known, state: 'none', stale: [], obstacles: [] };
  // A file that only this release installs has not been lost. With no receipt, any may have been.
  const receipt = readReceipt(receiptPath(context, target.name));
  const wasInstalled = (file: string): boolean => !receipt || file === context.berth || receipt.files.includes(file);
  const missing = changes.some(
    ({ file, kind, before }) => kind === 'installed' && before === undefined && wasInstalled(file),
  );
  const state = missing ? 'broken' : changes.length + obstacles.length > 0 ? 'outdated' : 'current';
  const launcher = description.launcher && launcherStatus(target, context);
  return { ...known, state, stale: changes.map(({ file }) => file), obstacles, launcher };
}
