import { existsSync, readdirSync } from 'node:fs';
import { basename, sep } from 'node:path';
import { isExecutable } from '../platform/programs.js';
import { attempt } from '../text/errors.js';
import type { InstalledFile, SetupContext, SetupDescription, SetupTarget } from './description.js';
import { snippetOf } from './entries.js';
import { Unusable } from './json-text.js';
import { type Receipt, readReceipt, receiptPath, receiptsDirectory } from './receipt.js';
import { berthCommand, launcherOf } from './scripts.js';
import { withEntries, withoutEntries } from './settings.js';
import { assertWritable, missingDirectories, readUserFile } from './user-files.js';

/** An absent side means that the file does not exist. */
export interface Change {
  file: string;
  kind: 'settings' | 'installed';
  before?: string;
  after?: string;
  /** The program that `after` stands for. */
  copyOf?: string;
  mode?: number;
}

export interface Obstacle {
  file: string;
  /** Completes "FILE …". */
  reason: string;
  /** What to add by hand, or on undo to take out. */
  snippet: string;
}

export interface Plan {
  agent: string;
  undo: boolean;
  description: SetupDescription;
  /** In an order that is safe to stop at any point: no setting ever names a file that is missing. */
  changes: Change[];
  obstacles: Obstacle[];
  /** Files that undo leaves for running sessions. */
  kept: string[];
  receipt: Receipt;
}

export function planSetup(target: SetupTarget, context: SetupContext): Plan {
  const plan = emptyPlan(target, context, false);
  const { receipt, description } = plan;
  const files = [berthCommand(context), ...ownFiles(target, description, context)];
  for (const { file, content, copyOf, executable } of files) {
    consider(plan, file, content, (before) => {
      if (before !== undefined && !isOwn(file, before, context)) throw new Unusable('was not written by Berth');
      if (before === content && (!executable || isExecutable(file))) return undefined;
      return { kind: 'installed', after: content, copyOf, mode: executable ? 0o755 : 0o644 };
    });
  }
  for (const { file, entries } of description.settings ?? []) {
    consider(plan, file, snippetOf(entries), (before) => {
      const result = withEntries({ text: before, entries, receipt: receipt.settings[file], ...context });
      if (result.text !== before) assertWritable(file);
      receipt.settings[file] = result.receipt;
      return result.text === before ? undefined : { kind: 'settings', after: result.text };
    });
  }
  const made = [receiptPath(context, target.name), ...plan.changes.map(({ file }) => file)].flatMap(missingDirectories);
  receipt.files = [...new Set([...receipt.files, ...files.slice(1).map(({ file }) => file)])];
  receipt.directories = [...new Set([...receipt.directories, ...made])];
  return plan;
}

/** `alsoUndone` names agents whose undo comes first in the same run. */
export function planUndo(target: SetupTarget, context: SetupContext, alsoUndone: string[] = []): Plan {
  const plan = emptyPlan(target, context, true);
  const { receipt, description } = plan;
  for (const { file, entries } of description.settings ?? []) {
    consider(plan, file, snippetOf(entries), (before) => {
      // A file that never had Berth's entries is no obstacle, whatever state it is in.
      if (!receipt.settings[file] && !before?.includes('berth')) return undefined;
      const after = withoutEntries({ text: before, entries, receipt: receipt.settings[file], ...context });
      if (after !== before) assertWritable(file);
      delete receipt.settings[file];
      return after === before ? undefined : { kind: 'settings', after };
    });
  }
  // The settings of another config directory may name the same files.
  if (plan.obstacles.length > 0 || Object.keys(receipt.settings).length > 0) return plan;

  const described = ownFiles(target, description, context);
  plan.kept = described.filter(({ file, inUse }) => inUse && existsSync(file)).map(({ file }) => file);
  const others = (attempt(() => readdirSync(receiptsDirectory(context))) ?? []).filter(
    (name) => name.endsWith('.json') && ![target.name, ...alsoUndone].includes(basename(name, '.json')),
  );
  const shared = others.length > 0 || plan.kept.length > 0 ? [] : [context.berth];
  for (const file of new Set([...receipt.files, ...described.map(({ file }) => file), ...shared])) {
    if (plan.kept.includes(file)) continue;
    consider(plan, file, '', (before) =>
      before !== undefined && isOwn(file, before, context) ? { kind: 'installed' } : undefined,
    );
  }
  receipt.files = plan.kept;
  return plan;
}

function emptyPlan(target: SetupTarget, context: SetupContext, undo: boolean): Plan {
  const fresh: Receipt = { version: 1, settings: {}, files: [], directories: [] };
  const receipt = readReceipt(receiptPath(context, target.name)) ?? fresh;
  return {
    agent: target.name,
    undo,
    description: target.setup(context),
    changes: [],
    obstacles: [],
    kept: [],
    receipt,
  };
}

function ownFiles(target: SetupTarget, description: SetupDescription, context: SetupContext): InstalledFile[] {
  return [...(description.files ?? []), ...(description.launcher ? [launcherOf(target, context)] : [])];
}

function isOwn(file: string, content: string, { directory }: SetupContext): boolean {
  return file.startsWith(directory + sep) || content.includes('berth setup');
}

type Decide = (before: string | undefined) => Omit<Change, 'file' | 'before'> | undefined;

function consider(plan: Plan, file: string, snippet: string, decide: Decide): void {
  try {
    const before = readUserFile(file);
    const change = decide(before);
    if (!change) return;
    assertWritable(file);
    plan.changes.push({ file, before, ...change });
  } catch (error) {
    // JSON that is nested thousands deep overflows the parser's stack.
    if (!(error instanceof Unusable || error instanceof RangeError)) throw error;
    plan.obstacles.push({ file, reason: error instanceof Unusable ? error.message : 'is nested too deeply', snippet });
  }
}
