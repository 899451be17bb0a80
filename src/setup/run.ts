import { BerthError } from '../text/errors.js';
import { applyPlan } from './apply.js';
import type { SetupContext, SetupTarget } from './description.js';
import { diffOf } from './diff.js';
import { type Obstacle, type Plan, planSetup, planUndo } from './plan.js';
import { isInstalled, isSetUp, launcherStatus } from './status.js';

export interface SetupOptions {
  undo?: boolean;
  dryRun?: boolean;
}

export interface SetupResult {
  agent: string;
  changes: { file: string; action: 'create' | 'edit' | 'remove'; diff?: string[] }[];
  obstacles: Obstacle[];
  kept: string[];
  launcher?: { file: string; onPath: boolean; without: string; ideSetting?: string };
  notes: string[];
}

/** With no names: the agents that are installed, or for undo those that are set up. */
export function chooseTargets(
  all: SetupTarget[],
  names: string[],
  undo: boolean,
  context: SetupContext,
): SetupTarget[] {
  const known = all.map(({ name }) => name).join(', ');
  const unknown = names.find((given) => !all.some(({ name }) => name === given));
  if (unknown !== undefined)
    throw new BerthError('usage', `there is no setup for "${unknown}". Choose from: ${known}.`);
  if (names.length > 0) return all.filter(({ name }) => names.includes(name));
  const found = all.filter((target) => (undo ? isSetUp : isInstalled)(target, context));
  if (found.length > 0 || undo) return found;
  throw new BerthError('no-agent', `found no agent on PATH. Install one, or name it: ${known}.`);
}

export function runSetup(targets: SetupTarget[], options: SetupOptions, context: SetupContext): SetupResult[] {
  const undone: string[] = [];
  const shown = new Set<string>();
  return targets.map((target) => {
    const plan = options.undo ? planUndo(target, context, undone) : planSetup(target, context);
    if (options.dryRun) {
      // The agents share some files, which a real run writes once.
      plan.changes = plan.changes.filter(({ file }) => !shown.has(file) && shown.add(file));
      if (plan.obstacles.length === 0) undone.push(target.name);
    } else applyPlan(plan, context);
    return describe(plan, target, context);
  });
}

function describe(plan: Plan, target: SetupTarget, context: SetupContext): SetupResult {
  const { agent, obstacles, kept, description } = plan;
  const changes = plan.changes.map((change): SetupResult['changes'][number] => ({
    file: change.file,
    action: change.before === undefined ? 'create' : change.after === undefined ? 'remove' : 'edit',
    diff: change.file.startsWith(context.directory) ? undefined : diffOf(change),
  }));
  if (plan.undo) return { agent, changes, obstacles, kept, notes: [] };
  const launcher = description.launcher && { ...launcherStatus(target, context), ...description.launcher };
  return { agent, changes, obstacles, kept, launcher, notes: description.notes ?? [] };
}
