import { errorMessage } from '../../system/errors.js';
import { longestScript } from '../../system/host.js';
import { entryAt } from '../../system/seen-file.js';
import { statIfPresent } from '../store/files.js';
import { type Damage, parse } from './parse.js';
import { contentIfReadable, explainFailure, realFile } from './read.js';
import { dialectFor, type EditOptions, type Repair, repairEnvFile } from './repair.js';
import { sourceLineOf, spillEnvFile } from './spill.js';

export interface BudgetOptions extends EditOptions {
  /** The longest command line. Default: this platform's. */
  limit?: number;
  /** Whether a file that is a symbolic link may be changed. It is counted either way. Default true. */
  followLinks?: boolean;
  /** Files that are inlined too, and must not be changed. */
  alsoCounted?: string[];
  /** Content moves out of line once the files are `near` the limit (the default), only when `over` it, or `never`. */
  move?: 'near' | 'over' | 'never';
}

export interface Usage {
  /** What the files add to each command line, once quoted. */
  cost: number;
  /** The most that they should add. */
  budget: number;
  limit: number;
  /** `near`: long commands fail. `over`: every command does. */
  state: 'ok' | 'near' | 'over';
}

export interface Inspection extends Usage {
  files: { file: string; bytes: number; damage: Damage[] }[];
}

export interface Fitting extends Usage {
  fits: boolean;
  repairs: Repair[];
  /** Files whose content moved to a private file. */
  moved: string[];
  /** Why a file could not be repaired or moved, each with its remedy. */
  failures: string[];
}

/** The agent's own text around the files and the command. */
const WRAPPER_BYTES = 2048;

/** Under a shell prefix the script is quoted again, which turns each `'` into as many as five characters. */
export function costOf(content: string): number {
  let cost = content.length + 1;
  for (let at = 0; at < content.length; at++) {
    const character = content[at];
    if (character === "'") cost += 4;
    else if (character === '"' || character === '\\') cost += 1;
  }
  return cost;
}

/** Half of what the wrapper leaves is kept for the command. */
function measureEnvFiles(files: string[], limit: number = longestScript): Usage {
  const cost = files.reduce((sum, file) => sum + costOfFile(file), 0);
  const budget = Math.max(0, Math.floor((limit - WRAPPER_BYTES) / 2));
  return { cost, budget, limit, state: cost <= budget ? 'ok' : cost + WRAPPER_BYTES < limit ? 'near' : 'over' };
}

/** Changes nothing. */
export function inspectEnvFiles(paths: string[]): Inspection {
  const files = paths.map((file) => {
    const content = contentIfReadable(file);
    const bytes = content?.length ?? statIfPresent(file)?.size ?? 0;
    return { file, bytes, damage: parse(content ?? '', dialectFor({})).damage };
  });
  return { ...measureEnvFiles(paths), files };
}

/** Repairs files that are inlined together, then moves the largest out of line until all fit. It never throws. */
export function fitEnvFiles(files: string[], options: BudgetOptions = {}): Fitting {
  const failures: string[] = [];
  const tolerate = <T>(file: string, work: () => T): T[] => {
    try {
      return [work()];
    } catch (error) {
      failures.push(errorMessage(explainFailure(file, error)));
      return [];
    }
  };
  const editable = files.filter((file) => options.followLinks !== false || entryAt(file)?.isFile());
  const repairs = editable.flatMap((file) => tolerate(file, () => repairEnvFile(file, options)));
  const savings = repairs.map(({ file }) => ({
    file,
    saving: costOfFile(file) - costOf(sourceLineOf(realFile(file))),
  }));
  const moved: string[] = [];
  const counted = [...files, ...(options.alsoCounted ?? [])];
  let { cost, budget, state } = measureEnvFiles(counted, options.limit);
  const mayMove = options.move !== 'never' && (options.move !== 'over' || state === 'over');
  for (const { file, saving } of savings.sort((a, b) => b.saving - a.saving)) {
    if (!mayMove || cost <= budget || saving <= 0) break;
    if (!tolerate(file, () => spillEnvFile(realFile(file), options))[0]) continue;
    moved.push(file);
    cost -= saving;
  }
  const usage = measureEnvFiles(counted, options.limit);
  return { ...usage, fits: usage.cost <= usage.budget, repairs, moved, failures };
}

function costOfFile(file: string): number {
  const content = contentIfReadable(file);
  return content === undefined ? (statIfPresent(file)?.size ?? 0) : costOf(content);
}
