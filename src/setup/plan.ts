import { existsSync } from 'node:fs';
import { isExecutable } from '../system/executable.js';
import { startWork, type Work } from './apply.js';
import { type Changes, consider, isOwn } from './change.js';
import {
  agentsWithReceipts,
  type InstalledFile,
  receiptPath,
  type SetupContext,
  type SetupDescription,
  type SetupTarget,
} from './description.js';
import { snippetOf } from './entries.js';
import { Unusable } from './json-text.js';
import { union } from './receipt.js';
import { agentsInOwnRecords } from './running.js';
import { berthCommand, launcherFiles } from './scripts.js';
import { withEntries } from './settings.js';
import { planFileRemoval, planSettingsUndo } from './undo.js';
import { assertWritable, missingDirectories } from './user-files.js';

export interface Plan extends Work {
  description: SetupDescription;
  /** Files that undo leaves for running sessions. */
  kept: string[];
}

export function planSetup(target: SetupTarget, context: SetupContext): Plan {
  const plan = emptyPlan(target, context, false);
  const { receipt, description } = plan;
  const files = ownFiles(target, description, context);
  for (const file of [berthCommand(context), ...files]) planFile(plan, file, context);
  for (const { file, entries } of description.settings ?? []) {
    consider(plan, 'settings', file, snippetOf(entries), (before) => {
      const result = withEntries({ text: before, entries, receipt: receipt.settings[file], ...context });
      if (result.text !== before) assertWritable(file);
      receipt.settings[file] = result.receipt;
      return result.text === before ? undefined : { after: result.text, entries };
    });
  }
  const made = [plan.receiptFile, ...plan.changes.map(({ file }) => file)].flatMap(missingDirectories);
  receipt.files = union(receipt.files, ...files.map(({ file }) => file));
  receipt.directories = union(receipt.directories, made);
  return plan;
}

/** `alsoUndone` names agents whose undo comes first in the same run. */
export function planUndo(target: SetupTarget, context: SetupContext, alsoUndone: string[] = []): Plan {
  const plan = emptyPlan(target, context, true);
  const { receipt, description } = plan;
  for (const settings of description.settings ?? []) planSettingsUndo(plan, settings, context);
  // The settings of another config directory may name the same files.
  if (plan.obstacles.length > 0 || Object.keys(receipt.settings).length > 0) return plan;

  const described = ownFiles(target, description, context);
  const inUse = described.filter((one) => one.inUse).map(({ file }) => file);
  plan.kept = union(inUse, olderScriptsInUse(plan, described, context)).filter(existsSync);
  const others = agentsWithReceipts(context).filter((name) => ![target.name, ...alsoUndone].includes(name));
  const shared = others.length > 0 || plan.kept.length > 0 ? [] : [context.berth];
  for (const file of new Set([...receipt.files, ...described.map(({ file }) => file), ...shared])) {
    if (!plan.kept.includes(file)) planFileRemoval(plan, file, context);
  }
  receipt.files = plan.kept;
  return plan;
}

/** An agent that started under an earlier release's setup may still call a script that this release does not install. */
function olderScriptsInUse(
  { receipt, description }: Plan,
  described: InstalledFile[],
  context: SetupContext,
): string[] {
  if (agentsInOwnRecords(union(description.processRecords)).length === 0) return [];
  return receipt.files.filter(
    (file) => file.startsWith(context.directory) && !described.some((one) => one.file === file),
  );
}

function emptyPlan(target: SetupTarget, context: SetupContext, undo: boolean): Plan {
  return { ...startWork(undo, receiptPath(context, target.name)), description: target.setup(context), kept: [] };
}

export function ownFiles(target: SetupTarget, description: SetupDescription, context: SetupContext): InstalledFile[] {
  return [...(description.files ?? []), ...launcherFiles(target, context)];
}

export function planFile(plan: Changes, installed: InstalledFile, context: SetupContext): void {
  const { file, content, copyOf, executable } = installed;
  consider(plan, 'installed', file, content, (before) => {
    if (before !== undefined && !isOwn(file, before, context)) throw new Unusable('was not written by Berth');
    if (before === content && (!executable || isExecutable(file))) return undefined;
    return { after: content, copyOf, mode: executable ? 0o755 : 0o644 };
  });
}
