import { delimiter } from 'node:path';
import { spellingKey } from '../../platform/variables.js';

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

/**
 * The launch's entries all stay, in their order. What the shell has ahead of the system's directories goes ahead of
 * them here too, but behind whatever the launch has there, such as an activated toolchain. What the project adds goes
 * ahead of all that the shell has.
 */
export function mergePath(launch: string[], shell: string[], project: string[]): string[] {
  const isSystem = (entry: string): boolean => SYSTEM_DIRECTORY.test(entry);
  const [inLaunch, inShell] = [new Set(launch), new Set(shell)];
  const isNew = (entry: string): boolean => !inLaunch.has(entry);
  const shellSplit = firstIndex(shell, isSystem);
  const merged = [...launch, ...shell.slice(shellSplit).filter(isNew)];
  merged.splice(firstIndex(merged, isSystem), 0, ...shell.slice(0, shellSplit).filter(isNew));

  const projectSplit = firstIndex(project, (entry) => inShell.has(entry));
  const added = (entries: string[]): string[] => entries.filter((entry) => isNew(entry) && !inShell.has(entry));
  const behindChoices = firstIndex(merged, (entry) => inShell.has(entry) || isSystem(entry));
  merged.splice(behindChoices, 0, ...added(project.slice(0, projectSplit)));
  return [...merged, ...added(project.slice(projectSplit))];
}
