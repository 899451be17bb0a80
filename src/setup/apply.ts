import { lstatSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { UNWRITABLE } from '../base/store/files.js';
import { BerthError, bestEffort, errorMessage } from '../system/errors.js';
import { ensureDirectory, replaceFile } from '../system/files.js';
import { type Change, type Changes, encodingOf } from './change.js';
import { launcherDirectory, receiptsDirectory, type SetupContext } from './description.js';
import { type Receipt, receiptOrBlank, writeReceipt } from './receipt.js';
import { readUserFile, writeUserFile } from './user-files.js';

export interface Work extends Changes {
  undo: boolean;
  receiptFile: string;
  /** As it is to be afterwards. */
  receipt: Receipt;
}

export function startWork(undo: boolean, receiptFile: string): Work {
  return { undo, receiptFile, receipt: receiptOrBlank(receiptFile), changes: [], obstacles: [] };
}

export function applyPlan(plan: Work, context: SetupContext): void {
  const { receipt, receiptFile, changes } = plan;
  if (!plan.undo) {
    const broken = plan.obstacles.find(({ file }) => file.startsWith(context.directory));
    // A setting that names a missing script would fail every command that the agent runs.
    if (broken) throw new BerthError('unwritable', `${broken.file} ${broken.reason}. Fix that, then run setup again.`);
    // The receipt goes first, so that an interrupted setup can be undone.
    saveReceipt(receiptFile, receipt);
  }
  for (const change of changes) writing(change.file, () => applyChange(change));
  if (!plan.undo) return;
  const remains = plan.obstacles.length + receipt.files.length + Object.keys(receipt.settings).length > 0;
  saveReceipt(receiptFile, remains ? receipt : undefined);
  const own = [receiptsDirectory(context), launcherDirectory(context), context.directory];
  const deepestFirst = [...own, ...receipt.directories].sort((a, b) => b.length - a.length);
  for (const directory of deepestFirst) bestEffort([...UNWRITABLE, 'ENOTEMPTY'], () => rmdirSync(directory));
}

export function saveReceipt(file: string, receipt: Receipt | undefined): void {
  writing(file, () => writeReceipt(file, receipt));
}

function applyChange({ file, kind, before, after, copyOf, mode }: Change): void {
  const encoding = encodingOf(kind);
  if (readUserFile(file, encoding) !== before)
    throw new BerthError('changed', `${file} has just changed. Run this again.`);
  if (copyOf !== undefined) {
    // A program that is running can be replaced, but not overwritten.
    ensureDirectory(dirname(file));
    replaceFile(file, readFileSync(copyOf), mode);
  } else if (after !== undefined) writeUserFile(file, Buffer.from(after, encoding), mode);
  // A link that someone has put in place of the file is theirs to keep.
  else if (kind !== 'installed' && lstatSync(file).isSymbolicLink()) writeUserFile(file, kind === 'rc' ? '' : '{}\n');
  else rmSync(file);
}

export function writing(file: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (error instanceof BerthError) throw error;
    throw new BerthError('unwritable', `cannot write ${file} (${errorMessage(error)}). Fix that, then run this again.`);
  }
}
