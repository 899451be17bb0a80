// Takes out all that any setup installed. The receipts are enough for it, so it also works once the package has gone.
import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { readText } from '../system/files.js';
import { applyPlan, saveReceipt, startWork, type Work, writing } from './apply.js';
import type { Changes } from './change.js';
import {
  agentsWithReceipts,
  launcherDirectory,
  receiptPath,
  type SettingsFile,
  type SetupContext,
  sharedReceiptPath,
} from './description.js';
import { MARK, planPathLineUndo } from './path-line.js';
import { type Places, type Receipt, receiptOrBlank, union } from './receipt.js';
import { planFileRemoval, planSettingsUndo } from './undo.js';

/** What the package knows of an agent's setup. It finds entries that were pasted by hand, or whose receipt is lost. */
export interface KnownSetup {
  agent: string;
  settings: SettingsFile[];
  files: string[];
  processRecords?: string;
  workFolder?: string;
}

/** The first half of an uninstall. After it, agents start without Berth, and those that are running notice nothing. */
export interface Detachment extends Changes {
  /** One for each receipt. The shared one comes last. */
  steps: Work[];
  /** It lists all that is left for the second half. */
  shared: Receipt;
}

/** A running session may call any script in Berth's own folder, except for an agent's launcher. */
function mayBeInUse(file: string, context: SetupContext): boolean {
  const isLauncher = dirname(file) === launcherDirectory(context) && basename(file) !== 'berth';
  return file.startsWith(context.directory + sep) && !isLauncher;
}

function planAgent(agent: string, known: KnownSetup | undefined, shared: Receipt, context: SetupContext): Work {
  const work = startWork(true, receiptPath(context, agent));
  const { receipt } = work;
  const recorded = Object.entries(receipt.settings).map(([file, { entries }]) => ({ file, entries }));
  const isTouched = (file: string): boolean => !!readText(file)?.includes('berth');
  const unrecorded = known?.settings.filter(({ file }) => !receipt.settings[file] && isTouched(file)) ?? [];
  for (const settings of [...recorded, ...unrecorded]) planSettingsUndo(work, settings, context);
  const files = union(receipt.files, known?.files.filter(isTouched));
  for (const file of files.filter((one) => !mayBeInUse(one, context))) planFileRemoval(work, file, context);

  const scripts = union(files, known?.files).filter((file) => mayBeInUse(file, context));
  shared.files = union(shared.files, scripts);
  shared.directories = union(shared.directories, receipt.directories, scripts.map(dirname));
  shared.processRecords = union(shared.processRecords, known?.processRecords);
  shared.workFolders = union(shared.workFolders, known?.workFolder);
  receipt.files = work.obstacles.map(({ file }) => file).filter((file) => files.includes(file));
  return work;
}

export function planDetachment(known: KnownSetup[], rcFiles: string[], context: SetupContext): Detachment {
  const pathLine = startWork(true, sharedReceiptPath(context));
  const shared = pathLine.receipt;
  const setups = new Map(known.map((setup) => [setup.agent, setup]));
  const agents = union([...setups.keys()], agentsWithReceipts(context));
  const steps = [...agents.map((agent) => planAgent(agent, setups.get(agent), shared, context)), pathLine];
  shared.files = union(shared.files, context.berth).filter(existsSync);
  for (const file of rcFiles.filter((one) => readText(one)?.includes(MARK)))
    shared.settings[file] ??= { created: false, entries: [] };
  planPathLineUndo(pathLine, shared);
  const changes = steps.flatMap((step) => step.changes);
  return { steps, shared, changes, obstacles: steps.flatMap((step) => step.obstacles) };
}

export function detach({ steps, shared }: Detachment, context: SetupContext): void {
  const path = sharedReceiptPath(context);
  // The agents' receipts are about to go, so what they leave for later is written down first. The PATH line is still there.
  if (shared.files.length > 0) saveReceipt(path, { ...shared, settings: receiptOrBlank(path).settings });
  for (const work of steps) applyPlan(work, context);
}

function foldersOf({ workFolders = [] }: Receipt, places: Places | undefined): string[] {
  // These go with all that is in them, so a receipt that was edited by hand must not be able to name any other.
  return union(workFolders, places?.helper).filter((folder) => /^(\.?berth|helper$)/.test(basename(folder)));
}

/** What the second half removes. */
export function listRemains(shared: Receipt, places: Places | undefined): string[] {
  return [...shared.files, ...foldersOf(shared, places)].filter(existsSync);
}

/** The second half, for when no agent runs that could still use these files. */
export function removeRemains(shared: Receipt, places: Places | undefined, context: SetupContext): void {
  for (const folder of foldersOf(shared, places))
    writing(folder, () => rmSync(folder, { recursive: true, force: true }));
  const work: Work = { ...startWork(true, sharedReceiptPath(context)), receipt: { ...shared } };
  for (const file of shared.files) planFileRemoval(work, file, context);
  work.receipt.files = work.obstacles.map(({ file }) => file);
  applyPlan(work, context);
}
