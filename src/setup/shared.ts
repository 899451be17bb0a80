// What setup installs once, whichever agents it is for: the user's commands and the PATH line.
import { copiesFolder } from '../system/call-helper.js';
import { berthPaths } from '../system/paths.js';
import { startWork, type Work } from './apply.js';
import { type SetupContext, sharedReceiptPath } from './description.js';
import { planPathLine, planPathLineUndo } from './path-line.js';
import { type Plan, planFile } from './plan.js';
import type { RcFiles } from './rc-files.js';
import { type Places, union } from './receipt.js';
import { commandsForUser } from './scripts.js';
import { planFileRemoval } from './undo.js';
import { missingDirectories } from './user-files.js';

export function currentPlaces(): Places {
  const { root, moved, config, state, socket } = berthPaths();
  // BERTH_HOME holds the config too, and may have other uses.
  return { config, state, disposable: moved ? state : root, socket, helper: copiesFolder() };
}

/** The first agent's setup made folders that can only go with the last one's undo, so this receipt lists them all. */
function startShared(undo: boolean, agents: Plan[], context: SetupContext): Work {
  const work = startWork(undo, sharedReceiptPath(context));
  work.receipt.directories = union(work.receipt.directories, ...agents.map((plan) => plan.receipt.directories));
  return work;
}

/** The PATH line is added only if `rc` is given. */
export function planShared(agents: Plan[], rc: RcFiles | undefined, context: SetupContext): Work {
  const work = startShared(false, agents, context);
  const { receipt } = work;
  const commands = commandsForUser(context);
  for (const file of commands) planFile(work, file, context);
  if (rc) planPathLine(work, rc, receipt);
  receipt.files = union(receipt.files, context.berth, ...commands.map(({ file }) => file));
  receipt.directories = union(receipt.directories, ...work.changes.map(({ file }) => missingDirectories(file)));
  receipt.processRecords = union(
    receipt.processRecords,
    ...agents.map(({ description }) => description.processRecords),
  );
  receipt.workFolders = union(receipt.workFolders, ...agents.map(({ description }) => description.workFolder));
  receipt.places = currentPlaces();
  return work;
}

export function planSharedUndo(agents: Plan[], context: SetupContext): Work {
  const work = startShared(true, agents, context);
  planPathLineUndo(work, work.receipt);
  for (const { file } of commandsForUser(context)) planFileRemoval(work, file, context);
  work.receipt.files = [];
  return work;
}
