import { lstatSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { ensureDirectory, replaceFile } from '../platform/files.js';
import { attempt, BerthError, errorMessage } from '../text/errors.js';
import type { SetupContext } from './description.js';
import type { Change, Plan } from './plan.js';
import { receiptPath, receiptsDirectory, writeReceipt } from './receipt.js';
import { launcherDirectory } from './scripts.js';
import { readUserFile, writeUserFile } from './user-files.js';

export function applyPlan(plan: Plan, context: SetupContext): void {
  const { receipt, changes } = plan;
  const path = receiptPath(context, plan.agent);
  if (!plan.undo) {
    const broken = plan.obstacles.find(({ file }) => file.startsWith(context.directory));
    // A setting that names a missing script would fail every command that the agent runs.
    if (broken) throw new BerthError('unwritable', `${broken.file} ${broken.reason}. Fix that, then run setup again.`);
    // The receipt goes first, so that an interrupted setup can be undone.
    writing(path, () => writeReceipt(path, receipt));
  }
  for (const change of changes) writing(change.file, () => applyChange(change));
  if (!plan.undo) return;
  const remains = plan.obstacles.length + receipt.files.length + Object.keys(receipt.settings).length > 0;
  writing(path, () => writeReceipt(path, remains ? receipt : undefined));
  const own = [receiptsDirectory(context), launcherDirectory(context), context.directory];
  const deepestFirst = [...own, ...receipt.directories].sort((a, b) => b.length - a.length);
  for (const directory of deepestFirst) attempt(() => rmdirSync(directory));
}

function applyChange({ file, before, after, copyOf, mode }: Change): void {
  if (readUserFile(file) !== before) throw new BerthError('changed', `${file} has just changed. Run setup again.`);
  if (copyOf !== undefined) {
    // A program that is running can be replaced, but not overwritten.
    ensureDirectory(dirname(file));
    replaceFile(file, readFileSync(copyOf), mode);
  } else if (after !== undefined) writeUserFile(file, after, mode);
  // A link that someone has put in place of the file is theirs to keep.
  else if (lstatSync(file).isSymbolicLink() && file.endsWith('.json')) writeUserFile(file, '{}\n');
  else rmSync(file);
}

function writing(file: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (error instanceof BerthError) throw error;
    throw new BerthError(
      'unwritable',
      `cannot write ${file} (${errorMessage(error)}). Fix that, then run setup again.`,
    );
  }
}
