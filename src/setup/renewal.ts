// Brings the setup of an earlier release up to date. It goes by the receipts, and sets up nothing that was not set up.
import { existsSync } from 'node:fs';
import { basename, sep } from 'node:path';
import { readText } from '../system/files.js';
import { packagePath } from '../system/package.js';
import { VERSION } from '../version.js';
import { saveReceipt } from './apply.js';
import {
  agentsWithReceipts,
  receiptPath,
  type SetupContext,
  type SetupDescription,
  type SetupTarget,
  sharedReceiptPath,
} from './description.js';
import { namesOwnFile } from './entries.js';
import { planSetup } from './plan.js';
import { type Receipt, receiptOrBlank, union } from './receipt.js';
import { runSetup, type SetupResult } from './run.js';

export interface Renewal {
  renewed: SetupResult[];
  /** The agents whose setup stays as it was, until the user runs `berth setup`. */
  left: string[];
}

/**
 * Setup may have run with another config folder than this command's, or with several. The receipt knows the places, and
 * a file's name says what goes there. What the user has taken out since stays out.
 */
function atRecordedPlaces(description: SetupDescription, receipt: Receipt, context: SetupContext): SetupDescription {
  const { settings = [], files = [] } = description;
  const isNamesake = (one: string, other: string): boolean => basename(one) === basename(other);
  const candidates = union(Object.keys(receipt.settings), ...settings.map(({ file }) => file));
  return {
    ...description,
    settings: candidates
      .filter((file) => namesOwnFile(readText(file) ?? '', context.directory))
      .map((file) => ({ file, entries: settings.find((one) => isNamesake(one.file, file))?.entries ?? [] })),
    files: files.flatMap((installed) => {
      const recorded = receipt.files.filter((file) => isNamesake(file, installed.file));
      if (installed.file.startsWith(context.directory + sep) || recorded.length === 0) return [installed];
      return recorded.filter(existsSync).map((file) => ({ ...installed, file }));
    }),
  };
}

/** A second copy of Berth, such as a clone that the user is trying out, must not take the setup over. */
function runsThisPackage({ berth }: SetupContext): boolean {
  return !!readText(berth)?.includes(packagePath('dist'));
}

export function renewSetup(all: SetupTarget[], context: SetupContext): Renewal {
  const targets = all
    .filter(({ name }) => agentsWithReceipts(context).includes(name))
    .map((target) => {
      const receipt = receiptOrBlank(receiptPath(context, target.name));
      return { ...target, setup: () => atRecordedPlaces(target.setup(context), receipt, context) };
    });
  // Settings that can't be changed go on naming the old scripts, so those have to stay as they are too.
  const possible = runsThisPackage(context)
    ? targets.filter((target) => planSetup(target, context).obstacles.length === 0)
    : [];
  const results = possible.length > 0 ? runSetup(possible, {}, context).agents : [];
  return {
    renewed: results.filter(({ changes }) => changes.length > 0),
    left: targets.filter((target) => !possible.includes(target)).map(({ name }) => name),
  };
}

/** No command of this release tries again after this. */
export function recordRenewal(context: SetupContext): void {
  const path = sharedReceiptPath(context);
  saveReceipt(path, { ...receiptOrBlank(path), release: VERSION });
}
