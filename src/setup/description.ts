import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { listIfPresent } from '../system/files.js';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/**
 * `set` gives a key its value, and undo brings back the value that it had.
 * `append` adds one item to the end of an array.
 * The item must name a path under `SetupContext.directory`, which is how it is known again later.
 */
export type Entry = { at: string[]; set: Json } | { at: string[]; append: Json };

export interface SettingsFile {
  /** JSON, with or without comments. It is made if it is missing. */
  file: string;
  entries: Entry[];
}

export interface InstalledFile {
  file: string;
  /** Outside `SetupContext.directory` it must hold the words "berth setup": a file without them is never replaced. */
  content: string;
  /** A program to copy. `content` is then what `readUserFile` gives for it. */
  copyOf?: string;
  executable?: boolean;
  /** Undo leaves it in place, because running sessions would fail without it. */
  inUse?: boolean;
}

export interface SetupDescription {
  settings?: SettingsFile[];
  files?: InstalledFile[];
  /** `without` completes "Without the launcher, …". */
  launcher: { without: string; ideSetting?: string };
  /** Shown after setup, such as a step that only the user can take. */
  notes?: string[];
  /** The agent counts as installed if its program is on PATH or this path exists. */
  sign?: string;
  /** A folder in which the agent keeps a JSON file, with a `pid`, for each of its processes that use `files`. */
  processRecords?: string;
  /** A folder among the agent's own in which Berth writes as it runs. Only `berth uninstall` removes it. */
  workFolder?: string;
}

export interface SetupContext {
  home: string;
  env: NodeJS.ProcessEnv;
  /** For files that must outlive the package, Node and the state directory. */
  directory: string;
  /** A `berth` command whose path never changes. With Berth gone, `hook` exits 0 and `run` runs the command plain. */
  berth: string;
}

export interface SetupTarget {
  /** Also the command that users type. */
  name: string;
  setup(context: SetupContext): SetupDescription;
}

export function setupContext(env: NodeJS.ProcessEnv = process.env): SetupContext {
  const home = env.HOME || homedir();
  const directory = join(home, '.local', 'share', 'berth');
  return { home, env, directory, berth: join(directory, 'berth') };
}

export function launcherDirectory({ directory }: SetupContext): string {
  return join(directory, 'bin');
}

export function receiptsDirectory({ directory }: SetupContext): string {
  return join(directory, 'receipts');
}

export function receiptPath(context: SetupContext, agent: string): string {
  return join(receiptsDirectory(context), `${agent}.json`);
}

export function agentsWithReceipts(context: SetupContext): string[] {
  const names = listIfPresent(receiptsDirectory(context));
  return names.filter((name) => name.endsWith('.json')).map((name) => basename(name, '.json'));
}

/** For what belongs to no one agent. It has no `.json`, because every release takes such a file for an agent's. */
export function sharedReceiptPath(context: SetupContext): string {
  return join(receiptsDirectory(context), 'shared');
}
