import { existsSync, lstatSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort, DENIED, DISK_FULL, errorCode, MISSING } from '../../../system/errors.js';
import { ensureDirectory, readText, replaceFile } from '../../../system/files.js';
import { shortHash } from '../../../system/hash.js';
import { aliasSocket, probeSocket, removeSocket, socketAddress } from '../../../system/local-sockets.js';
import { assertOwnDirectory, realPath } from '../../../system/paths.js';
import { processes } from '../../../system/processes.js';
import { addressInNote, noteFor, notePath, noteRoots } from './codex-plugin.js';

const MOST_ROOTS = 32;
const LONGEST_NOTE = 64 * 1024;

/** Anyone can make a root in a shared temporary directory, and reading a pipe planted there would block. */
function isSafe(file: string): boolean {
  try {
    for (const directory of [dirname(dirname(file)), dirname(file)]) assertOwnDirectory(realPath(directory));
    const found = lstatSync(file, { throwIfNoEntry: false });
    return !found || (found.isFile() && found.size <= LONGEST_NOTE);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return false;
  }
}

/** What the plugin has written down, or could, about its broker in one workspace. */
export class Notes {
  /** They come from environments, so they are kept in memory only. */
  readonly #roots = new Set<string>();
  #relay: string | undefined;

  constructor(
    readonly workspace: string,
    private readonly sockets: string,
  ) {}

  /** Adds the roots that this process, or the plugin when run by it, would use. */
  learnFrom(pid: number): void {
    const env = processes.environment(pid);
    if (Object.keys(env).length === 0) return;
    for (const root of noteRoots(env)) if (this.#roots.size < MOST_ROOTS) this.#roots.add(root);
  }

  /** For each root, the note or else the first of its directories that is missing. */
  get watched(): string[] {
    return [...this.#roots].map((root) => {
      if (!existsSync(root)) return root;
      const file = notePath(root, this.workspace);
      return existsSync(dirname(file)) ? file : dirname(file);
    });
  }

  /**
   * Points every note at the relay, but for one that names a live broker which is not among those `managed`. With no
   * relay, it removes the notes that are stale or name a broker that is `leaving`, since the plugin trusts their pids.
   */
  async publish(relay: string | undefined, managed: readonly string[], leaving: readonly string[]): Promise<void> {
    this.#relay = relay;
    const roots = [...this.#roots].filter((root) => relay || existsSync(root));
    const replaceable = relay ? [...managed, ...leaving] : leaving;
    await Promise.all(roots.map((root) => this.#update(notePath(root, this.workspace), replaceable)));
  }

  async #update(file: string, replaceable: readonly string[]): Promise<void> {
    if (!isSafe(file)) return;
    // The plugin deletes the address in its note. Each note has its own, so that this costs the others nothing.
    const alias = socketAddress(this.sockets, `e-${shortHash(file)}`);
    const text = readText(file);
    const named = text === undefined ? undefined : addressInNote(text);
    if (named && named !== alias && !replaceable.includes(named)) {
      if ((await probeSocket(named)) !== 'closed' || readText(file) !== text) return;
    }
    if (this.#relay) this.#write(file, noteFor(aliasSocket(this.#relay, alias)), text);
    else {
      // One that can't be read may be half written.
      if (named) bestEffort([...MISSING, ...DENIED], () => rmSync(file));
      removeSocket(alias);
    }
  }

  #write(file: string, note: string, old: string | undefined): void {
    if (note === old) return;
    bestEffort([...MISSING, ...DENIED, ...DISK_FULL], () => {
      ensureDirectory(dirname(file));
      if (isSafe(file)) replaceFile(file, note);
    });
  }
}
