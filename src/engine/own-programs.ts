// A project may build a program of its own and call it `emulator` or `studio`. Its place tells it from its namesake.

import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { bestEffort, DENIED, MISSING } from '../system/errors.js';
import type { Processes } from '../system/interface/processes.js';
import { type Named, namesOf, scriptOf } from './spare.js';
import { EVERYDAY_WORDS, SPARE_LIST, type SpareRule } from './spare-list.js';

/** Folders into which a project installs other people's tools. The hidden ones that hold a build are left out. */
const INSTALLED = /^(node_modules|venv|site-packages|\.(?!build$|stack-work$|zig-cache$).+)$/;

let userHome: string | undefined;

/** The file behind a process that goes by an everyday word. No other process is looked up. */
export function findEverydayProgram(source: Processes, pid: number, named: Named): string | undefined {
  if (!namesOf(named).some((name) => EVERYDAY_WORDS.test(name))) return undefined;
  const script = scriptOf(named.argv);
  if (script === undefined) return source.programPath(pid);
  const directory = isAbsolute(script) ? sep : source.workingDirectory(pid);
  return directory && bestEffort([...MISSING, ...DENIED], () => realpathSync(resolve(directory, script)));
}

/** The steps from a folder down to a path, if the path is inside it. */
function stepsWithin(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const steps = way.split(sep);
  return !isAbsolute(path) || isAbsolute(way) || steps[0] === '..' ? undefined : steps;
}

export function isBuiltIn(workspace: string, program: string, home: string): boolean {
  // An agent that was started in the home folder, or above it, has all of the user's tools in its workspace.
  if (stepsWithin(workspace, home)) return false;
  return stepsWithin(workspace, program)?.every((step) => !INSTALLED.test(step)) ?? false;
}

/** The rules that can spare this process. What the user has listed in the config always can. */
export function rulesFor(
  { everydayProgram }: { everydayProgram?: string },
  { rules, workspace }: { rules: readonly SpareRule[]; workspace?: string },
): readonly SpareRule[] {
  if (!everydayProgram || !workspace) return rules;
  userHome ??= bestEffort([...MISSING, ...DENIED], () => realpathSync(homedir())) ?? sep;
  return isBuiltIn(workspace, everydayProgram, userHome) ? rules.filter((rule) => !SPARE_LIST.includes(rule)) : rules;
}
