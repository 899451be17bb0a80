import { BerthError } from '../system/errors.js';
import { applyPlan } from './apply.js';
import { type Change, type Changes, type ListedChange, listedChange, type Obstacle } from './change.js';
import { agentsWithReceipts, type SetupContext, type SetupTarget } from './description.js';
import { diffOf } from './diff.js';
import { type Plan, planSetup, planUndo } from './plan.js';
import { findRcFiles } from './rc-files.js';
import { planShared, planSharedUndo } from './shared.js';
import { isInstalled, isSetUp, launcherStatus } from './status.js';

export interface SetupOptions {
  undo?: boolean;
  dryRun?: boolean;
  /** Adds the PATH line to the user's rc files. */
  path?: boolean;
}

export interface Summary {
  changes: ListedChange[];
  obstacles: Obstacle[];
}

export interface SetupOutcome {
  agents: SetupResult[];
  shared: Summary;
}

export interface SetupResult extends Summary {
  agent: string;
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
    throw new BerthError(
      'usage',
      `there is no setup for "${unknown}". Choose from: ${known}, or name another agent that is on PATH.`,
    );
  if (names.length > 0) return all.filter(({ name }) => names.includes(name));
  const found = all.filter((target) => (undo ? isSetUp : isInstalled)(target, context));
  if (found.length > 0 || undo) return found;
  throw new BerthError('no-agent', `found no agent on PATH. Install one, or name it: ${known}.`);
}

export function runSetup(targets: SetupTarget[], options: SetupOptions, context: SetupContext): SetupOutcome {
  const undone: string[] = [];
  const shown = new Set<string>();
  const plans: Plan[] = [];
  const agents = targets.map((target) => {
    const plan = options.undo ? planUndo(target, context, undone) : planSetup(target, context);
    plans.push(plan);
    if (options.dryRun) {
      // The agents share some files, which a real run writes once.
      plan.changes = plan.changes.filter(({ file }) => !shown.has(file) && shown.add(file));
      if (plan.obstacles.length === 0) undone.push(target.name);
    } else applyPlan(plan, context);
    return describe(plan, target, context);
  });
  // What the agents share goes with the last of them.
  const othersRemain = agentsWithReceipts(context).some((name) => !undone.includes(name));
  if (options.undo && othersRemain) return { agents, shared: { changes: [], obstacles: [] } };
  const rc = options.path ? findRcFiles(context) : undefined;
  const shared = options.undo ? planSharedUndo(plans, context) : planShared(plans, rc, context);
  if (!options.dryRun) applyPlan(shared, context);
  return { agents, shared: summarize(shared, context) };
}

function summarize({ changes, obstacles }: Changes, context: SetupContext): Summary {
  const diff = (change: Change): string[] | undefined =>
    change.file.startsWith(context.directory) ? undefined : diffOf(change);
  return {
    changes: changes.map((change) => ({ ...listedChange(change), diff: diff(change) })),
    obstacles,
  };
}

function describe(plan: Plan, target: SetupTarget, context: SetupContext): SetupResult {
  const { kept, description } = plan;
  const result = { agent: target.name, ...summarize(plan, context), kept };
  if (plan.undo) return { ...result, notes: [] };
  const status = launcherStatus(target, context);
  const launcher = status && { ...status, ...description.launcher };
  return { ...result, launcher, notes: description.notes ?? [] };
}
