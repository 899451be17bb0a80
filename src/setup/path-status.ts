import { delimiter } from 'node:path';
import { readText } from '../system/files.js';
import { realPath } from '../system/paths.js';
import { launcherDirectory, type SetupContext } from './description.js';
import { hasPathLine } from './path-line.js';
import { findRcFiles } from './rc-files.js';
import { assertWritable, unlessUnusable } from './user-files.js';

/** Why typing an agent's name does not run its launcher. */
export type PathStatus =
  /** The launchers are on this terminal's PATH, behind the agent itself. */
  | { is: 'overtaken' }
  /** The line is in the rc file, and this terminal has not run it. */
  | { is: 'written'; files: string[] }
  | { is: 'missing'; files: string[] }
  /** Setup can't add the line, as when Nix generates the file. */
  | { is: 'read-only'; files: string[]; command: string }
  | { is: 'unknown-shell' };

export function pathStatus(context: SetupContext): PathStatus {
  const rc = findRcFiles(context);
  if (!rc) return { is: 'unknown-shell' };
  const lacking = rc.files.filter((file) => !hasPathLine(readText(file)));
  const canAdd = lacking.some((file) => unlessUnusable(() => assertWritable(file) ?? true));
  if (canAdd) return { is: 'missing', files: lacking };
  if (lacking.length > 0) return { is: 'read-only', files: lacking, command: rc.command };
  const launchers = realPath(launcherDirectory(context));
  const isOnPath = context.env.PATH?.split(delimiter).some((entry) => realPath(entry) === launchers);
  return isOnPath ? { is: 'overtaken' } : { is: 'written', files: rc.files };
}

/** The next step, as one or two sentences. */
export function describePathStep(status: PathStatus, context: SetupContext): string {
  const launchers = launcherDirectory(context);
  switch (status.is) {
    case 'overtaken':
      return `Another folder comes before ${launchers} on PATH. Move Berth's line to the end of your rc file, and open a new terminal.`;
    case 'written':
      return `Open a new terminal, which will have the PATH line from ${status.files.join(' and ')}.`;
    case 'missing':
      return `Run \`berth setup --path\`, which puts ${launchers} first on PATH with a line in ${status.files.join(' and ')}.`;
    case 'read-only':
      return `Setup can't change ${status.files.join(' or ')}. Add this line where that is generated: ${status.command}`;
    case 'unknown-shell':
      return `Put ${launchers} first on PATH, for every new terminal.`;
  }
}
