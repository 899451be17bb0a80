import { readFile, stat } from 'node:fs/promises';
import { dirname, isAbsolute, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { MAX_SCANNED_BYTES, MAX_TRACKED_FILES } from '../limits.js';
import { splitPath } from '../merge/path.js';
import type { Variables } from '../request.js';
import { expandGlob, isGlob } from './glob.js';
import type { Dependency } from './stamps.js';
import { parseLine, type Statement } from './statements.js';
import { type Bindings, expandWord, isVirtual, limited, UNKNOWN } from './words.js';

/** The supervisor has other sessions to look after, so the scan pauses this often. */
const TURN_MS = 5;

export class Scan {
  readonly dependencies: Set<Dependency> = new Set();
  /** Source commands whose file depends on something that reading cannot tell. */
  readonly unresolved: { command: string; place: string }[] = [];
  /** The `file:line` that assigns each name, and that puts each folder on PATH. */
  readonly origins: Map<string, string> = new Map();
  readonly #bindings: Bindings;
  readonly #scanned = new Set<string>();
  #turnBegan = performance.now();

  constructor(
    env: Variables,
    readonly cwd: string,
    readonly signal: AbortSignal,
  ) {
    const short = Object.entries({ ...env, home: env.HOME ?? '' }).filter(([, value]) => value.length < 1024);
    this.#bindings = new Map(short.map(([name, value]) => [name, [value]]));
  }

  async follow(pattern: string): Promise<void> {
    for (const path of await this.#matches(pattern)) {
      if (this.#scanned.has(path) || this.dependencies.size > MAX_TRACKED_FILES) continue;
      this.#scanned.add(path);
      this.dependencies.add(`stat:${path}`);
      const stats = await stat(path).catch(() => undefined);
      if (!stats?.isFile()) continue;
      if (stats.size > MAX_SCANNED_BYTES) this.unresolved.push({ command: 'source', place: path });
      else await this.#scan(path, await readFile(path, 'utf8').catch(() => ''));
    }
  }

  async #matches(pattern: string): Promise<string[]> {
    if (!isGlob(pattern)) return [pattern];
    // The matches of a pattern that was met before have been followed, and listing its directory again adds nothing.
    if (this.dependencies.has(`glob:${pattern}`) || this.dependencies.size > MAX_TRACKED_FILES) return [];
    this.dependencies.add(`glob:${pattern}`);
    // Wildcards may be part of a real name, which is then tracked even while it is missing.
    return [...(await expandGlob(pattern)), ...(pattern.includes('*') ? [] : [pattern])];
  }

  async #scan(path: string, text: string): Promise<void> {
    for (const [index, line] of text.split('\n').entries()) {
      if (performance.now() - this.#turnBegan > TURN_MS) {
        await setImmediate();
        this.#turnBegan = performance.now();
      }
      if (this.signal.aborted) return void this.unresolved.push({ command: 'source', place: path });
      for (const statement of parseLine(line)) {
        this.#bindings.set('PSScriptRoot', [dirname(path)]);
        await this.#apply(statement, `${path}:${index + 1}`);
      }
    }
  }

  #foldersIn(words: string[]): string[] {
    return words
      .flatMap((word) => expandWord(word.replace(/\$\{?path\b\}?/gi, ''), this.#bindings))
      .flatMap((value) => splitPath(value, this.#bindings.get('HOME')?.[0] ?? ''))
      .filter((folder) => isAbsolute(folder) && !folder.includes(UNKNOWN));
  }

  async #apply({ kind, subject, words }: Statement, place: string): Promise<void> {
    const values = words.flatMap((word) => expandWord(word, this.#bindings));
    if (kind === 'assign' || kind === 'loop') {
      // An assignment may be in a branch that is not taken, so the earlier values stay possible.
      const earlier = kind === 'assign' ? this.#bindings.get(subject) : undefined;
      this.#bindings.set(subject, limited([...(earlier ?? []), ...values]));
      this.origins.set(subject, place);
      if (/^path$/i.test(subject)) for (const folder of this.#foldersIn(words)) this.origins.set(folder, place);
      return;
    }
    // A relative path depends on where the shell had changed to.
    if (kind === 'source' && values.some((value) => value.includes(UNKNOWN) || !isAbsolute(value))) {
      this.unresolved.push({ command: subject, place });
    }
    for (const value of values) {
      if (!value || value.includes(UNKNOWN) || (kind === 'test' && !isAbsolute(value))) continue;
      const path = resolve(this.cwd, value);
      if (isVirtual(path)) continue;
      if (kind === 'source') await this.follow(path);
      else if (!isGlob(path)) this.dependencies.add(`${kind === 'read' ? 'stat' : 'exists'}:${path}`);
    }
  }
}

/**
 * Reads start-up files for the files that they source, test or `cat`. A trace tells what ran. This adds what did not,
 * such as a file that is yet to be made or a pattern without a match, and it stands in where there is no trace.
 */
export async function scanStartupFiles(
  roots: string[],
  env: Variables,
  cwd: string,
  signal: AbortSignal,
): Promise<Scan> {
  const scan = new Scan(env, cwd, signal);
  for (const root of new Set(roots)) await scan.follow(resolve(cwd, root));
  return scan;
}
