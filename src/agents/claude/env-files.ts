import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { type BudgetOptions, fitEnvFiles } from '../../base/envfile/budget.js';
import { describeDamage, type RepairReport, reportFitting } from '../../base/envfile/report.js';
import { pause } from '../../base/envfile/turns.js';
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
  /** Whether the text that Claude Code would load has changed. */
  changed: boolean;
}

// Claude Code loads the first before every hook's file, and the second after the start hooks' files.
const EARLY_BRIDGE = 'setup-hook-9999.sh';
const LATE_BRIDGE = 'sessionstart-hook-9999.sh';
/** File times lag the clock by up to this. */
const TICK_MS = 10;

/** Brings one conversation's directory and env files into working order. It never throws. */
export function checkSession(directory: string, options: BudgetOptions = {}): Checkup {
  const first = checkOnce(directory, options);
  if (!first.changed) return first;
  // The repair itself has made the files newer than the mark, which would bring on a check at the next prompt.
  pause(2 * TICK_MS);
  const { done, problems } = checkOnce(directory, { ...options, waitMs: 0 });
  return { ...first, done: [...first.done, ...done], problems: [...new Set([...first.problems, ...problems])] };
}

function checkOnce(directory: string, options: BudgetOptions): Checkup {
  const began = new Date();
  const checkup: Checkup = { done: [], problems: [], damage: [], changed: false };
  try {
    checkup.done = repairSessionDirectory(directory);
    checkup.changed = bridge(directory, options);
  } catch (error) {
    checkup.problems.push(errorMessage(error));
  }
  const files = entryAt(directory)?.isDirectory() ? envFilesIn(directory) : [];
  const isStuck = checkup.problems.length > 0;
  const fitting = fitEnvFiles(files, { ...options, followLinks: false });
  const { done, problems } = reportFitting(fitting);
  checkup.damage = fitting.repairs.flatMap(describeDamage);
  checkup.done.push(...done);
  checkup.problems.push(...problems);
  checkup.changed ||= done.length > 0;
  bestEffort([...UNWRITABLE, 'EEXIST'], () => markChecked(directory, began, isStuck));
  return checkup;
}

/** Dated from before the files were read, so that an append during the check brings on another. */
function markChecked(directory: string, began: Date, isStuck: boolean): void {
  const note = noteOf(directory, 'checked');
  const time = new Date(began.getTime() - TICK_MS);
  ensureDirectory(dirname(note));
  writeFileSync(note, isStuck ? 'stuck' : '', { mode: 0o600 });
  utimesSync(note, time, time);
}

/** On a resume, hooks may be told to write under one id while calls read another. */
function bridge(directory: string, options: BudgetOptions): boolean {
  const { writtenUnder, writtenLast } = readWatch(directory) ?? {};
  if (!isConversationId(writtenUnder)) return false;
  const files = envFilesIn(join(dirname(directory), writtenUnder)).filter((file) => !file.endsWith('-9999.sh'));
  fitEnvFiles(files, { ...options, followLinks: false, move: 'never' });
  const words = files.map((file) => shellQuote(file.split(sep).join('/')));
  const text = words.map((word) => `[ ! -r ${word} ] || . ${word}\n`).join('');
  const [wanted, other] = writtenLast ? [LATE_BRIDGE, EARLY_BRIDGE] : [EARLY_BRIDGE, LATE_BRIDGE];
  rmSync(join(directory, other), { force: true });
  if ((readText(join(directory, wanted)) ?? '') === text) return false;
  replaceFile(join(directory, wanted), text);
  return true;
}
