import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { workspaceOf } from '../../../system/paths.js';
import type { CommandLine } from './command-line.js';

const MOST_ARGUMENTS_CHECKED = 16;
const MOST_PROGRAM_PATHS_CHECKED = 48;
const LONGEST_PATH = 1024;

function isInside(directory: string, path: string): boolean {
  const way = relative(directory, path);
  return way.split(sep, 1)[0] !== '..' && !isAbsolute(way);
}

/** Asks the disk about one command's words. The supervisor waits for each answer, so there is a budget of questions. */
export class FileChecks {
  readonly #start: string | undefined;
  #directory: string | undefined;
  #workspace: string | undefined;
  #argumentsLeft = MOST_ARGUMENTS_CHECKED;
  #programPathsLeft = MOST_PROGRAM_PATHS_CHECKED;

  constructor(private readonly line: CommandLine) {
    const start = line.cwd ?? line.env.PWD;
    this.#start = start && start.length <= LONGEST_PATH && isAbsolute(start) ? start : undefined;
    this.#directory = this.#start;
  }

  /** Follows a `cd`, so that the paths after it are looked for in the right place. */
  changeDirectory(word: string): void {
    this.#directory = this.#resolve(word);
  }

  /** The word as a relative path, if it names something that exists in the workspace. */
  workspacePath(word: string): string | undefined {
    const path = this.#resolve(word);
    if (!path || !this.#start || this.#argumentsLeft-- <= 0) return undefined;
    if (!isInside(this.#start, path)) {
      this.#workspace ??= workspaceOf(this.#start);
      if (!isInside(this.#workspace, path)) return undefined;
    }
    // The word itself is not returned, since `anything/../src` names a file too.
    return existsSync(path) ? relative(this.#directory ?? this.#start, path) || '.' : undefined;
  }

  /** Whether the word names a file, wherever that is. */
  isProgramFile(word: string): boolean {
    const path = this.#resolve(word);
    return !!path && this.#programPathsLeft-- > 0 && existsSync(path);
  }

  isOnSearchPath(name: string): boolean {
    const { env } = this.line;
    const searchPath = (env.PATH ?? env.Path ?? '').split(delimiter, MOST_PROGRAM_PATHS_CHECKED).filter(isAbsolute);
    return searchPath.some((directory) => this.isProgramFile(join(directory, name)));
  }

  #resolve(word: string): string | undefined {
    // Windows would go to the network for a path that starts with two slashes.
    if (!word || word.length > LONGEST_PATH || /^[\\/]{2}/.test(word)) return undefined;
    const path = isAbsolute(word) ? resolve(word) : this.#directory && resolve(this.#directory, word);
    return path && path.length <= LONGEST_PATH ? path : undefined;
  }
}
