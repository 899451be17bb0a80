import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { type BudgetOptions, fitEnvFiles } from '../../base/envfile/budget.js';
import { describeDamage, type RepairReport, reportFitting } from '../../base/envfile/report.js';
import { UNWRITABLE } from '../../base/store/files.js';
import { bestEffort, errorMessage } from '../../system/errors.js';
import { ensureDirectory, readText, replaceFile } from '../../system/files.js';
import { shellQuote } from '../../system/printable.js';
import { entryAt } from '../../system/seen-file.js';
import { envFilesIn, isConversationId, noteOf } from './layout.js';
import { readWatch } from './reload.js';
import { repairSessionDirectory } from './session-dirs.js';

export interface Checkup extends RepairReport {
  /** Those of the problems that are over: lines that were set aside. */
  damage: string[];
}

// Claude Code loads the first before every hook's file, and the second after the start hooks' files.
const EARLY_BRIDGE = 'setup-hook-9999.sh';
const LATE_BRIDGE = 'sessionstart-hook-9999.sh';
/** File times lag the clock by up to this. */
const TICK_MS = 10;

/** Brings one conversation's directory and env files into working order. It never throws. */
export function checkSession(directory: string, options: BudgetOptions = {}): Checkup {
  const began = new Date();
  const own: RepairReport = { done: [], problems: [] };
  try {
    own.done = repairSessionDirectory(directory);
    bridge(directory, options);
  } catch (error) {
    own.problems = [errorMessage(error)];
  }
  const files = entryAt(directory)?.isDirectory() ? envFilesIn(directory) : [];
  const fitting = fitEnvFiles(files, { ...options, followLinks: false });
  const { done, problems } = reportFitting(fitting);
  bestEffort([...UNWRITABLE, 'EEXIST'], () => markChecked(directory, began, own.problems.length > 0));
  const damage = fitting.repairs.flatMap(describeDamage);
  return { done: [...own.done, ...done], problems: [...own.problems, ...problems], damage };
}

/** Dated from before the files were read, so that an append during the check brings on another, as a repair does. */
function markChecked(directory: string, began: Date, isStuck: boolean): void {
  const note = noteOf(directory, 'checked');
  const time = new Date(began.getTime() - TICK_MS);
  ensureDirectory(dirname(note));
  writeFileSync(note, isStuck ? 'stuck' : '', { mode: 0o600 });
  utimesSync(note, time, time);
}

/** On a resume, hooks may be told to write under one id while calls read another. */
function bridge(directory: string, options: BudgetOptions): void {
  const { writtenUnder, writtenLast } = readWatch(directory) ?? {};
  if (!isConversationId(writtenUnder)) return;
  const files = envFilesIn(join(dirname(directory), writtenUnder)).filter((file) => !file.endsWith('-9999.sh'));
  fitEnvFiles(files, { ...options, followLinks: false, move: 'never' });
  const words = files.map((file) => shellQuote(file.split(sep).join('/')));
  const text = words.map((word) => `[ ! -r ${word} ] || . ${word}\n`).join('');
  const [wanted, other] = writtenLast ? [LATE_BRIDGE, EARLY_BRIDGE] : [EARLY_BRIDGE, LATE_BRIDGE];
  rmSync(join(directory, other), { force: true });
  if ((readText(join(directory, wanted)) ?? '') !== text) replaceFile(join(directory, wanted), text);
}
