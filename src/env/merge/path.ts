import { delimiter } from 'node:path';
import { spellingKey } from '../../system/variables.js';

/** What launchers and cron supply, and so no sign of a choice. */
const SYSTEM_DIRECTORY = /^((\/usr(\/local)?)?\/s?bin|[a-z]:\\windows(\\.*)?)\/?$/i;

/** Shells search a literal `~/bin`, but `execvp` does not. An empty entry would mean the current directory. */
export function splitPath(path: string | undefined, home: string, keepEmpty: boolean = false): string[] {
  const entries = path ? path.split(delimiter).map((entry) => entry.replace(/^~(?=\/|$)/, () => home)) : [];
  return keepEmpty ? entries : [...new Set(entries)].filter(Boolean);
}

/** Gives the entries that `known` has too its spelling. */
export function spelledAs(known: string[], entries: string[]): string[] {
  const key = (entry: string): string => spellingKey(entry).replace(/\\$/, '');
  const spellings = new Map(known.map((entry) => [key(entry), entry]));
  return entries.map((entry) => spellings.get(key(entry)) ?? entry);
}

/** For a list of library directories. The launch's own stay in front. */
export function appendMissing(launch: string, shell: string): string {
  const own = launch ? launch.split(delimiter) : [];
  const known = new Set(['', ...own]);
  return [...own, ...shell.split(delimiter).filter((entry) => !known.has(entry))].join(delimiter);
}

function firstIndex(entries: string[], test: (entry: string) => boolean): number {
  const index = entries.findIndex(test);
  return index < 0 ? entries.length : index;
}

function isSystem(entry: string): boolean {
  return SYSTEM_DIRECTORY.test(entry);
}

/**
 * Each entry that only the shell has goes ahead of those that the shell has after it. It stays behind what the launch has
 * chosen to put ahead of the system's directories, such as an activated toolchain.
 */
function interleave(launch: string[], shell: string[]): string[] {
  const ranks = new Map(shell.map((entry, rank) => [entry, rank]));
  const systemRank = ranks.get('/usr/bin') ?? firstIndex(shell, isSystem);
  const isChosen = (entry: string): boolean => (ranks.get(entry) ?? Number.POSITIVE_INFINITY) > systemRank;
  const choices = launch.slice(0, firstIndex(launch, isSystem)).findLastIndex(isChosen) + 1;
  const inLaunch = new Set(launch);
  const merged = launch.slice(0, choices);
  let next = 0;
  const addUpTo = (rank: number): void => {
    for (; next < rank; next++) if (!inLaunch.has(shell[next] ?? '')) merged.push(shell[next] ?? '');
  };
  for (const entry of launch.slice(choices)) {
    addUpTo(ranks.get(entry) ?? (isSystem(entry) ? systemRank : 0));
    merged.push(entry);
  }
  addUpTo(shell.length);
  return merged;
}

/** The launch's entries all stay, in their order. What the project adds goes ahead of all that the shell has. */
export function mergePath(launch: string[], shell: string[], project: string[]): string[] {
  const [inLaunch, inShell] = [new Set(launch), new Set(shell)];
  const isNew = (entry: string): boolean => !inLaunch.has(entry);
  const merged = interleave(launch, shell);
  const projectSplit = firstIndex(project, (entry) => inShell.has(entry));
  const added = (entries: string[]): string[] => entries.filter((entry) => isNew(entry) && !inShell.has(entry));
  const behindChoices = firstIndex(merged, (entry) => inShell.has(entry) || isSystem(entry));
  merged.splice(behindChoices, 0, ...added(project.slice(0, projectSplit)));
  return [...merged, ...added(project.slice(projectSplit))];
}
