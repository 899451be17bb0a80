import { chmodSync, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { BerthError, bestEffort, DENIED, UNREACHABLE } from './errors.js';
import { ensureDirectory } from './files.js';
import { shortHash } from './hash.js';
import { accountHome, unresolvedRoot } from './home.js';
import { host } from './host.js';
import { localSockets } from './local-sockets.js';

export { accountHome } from './home.js';
export { packagePath } from './package.js';

export interface Paths {
  root: string;
  /** Whether BERTH_HOME chose the root. */
  moved: boolean;
  config: string;
  /** This machine's part of the root, since a home may be shared over the network. */
  state: string;
  /** A private directory whose path is short enough for sockets. */
  sockets: string;
  socket: string;
  lock: string;
}

/** The real path of something that may not exist yet. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  const parent = dirname(absolute);
  if (parent === absolute) return absolute;
  return bestEffort(UNREACHABLE, () => realpathSync.native(absolute)) ?? join(realPath(parent), basename(absolute));
}

export function berthPaths(berthHome: string | undefined = process.env.BERTH_HOME): Paths {
  const root = realPath(unresolvedRoot(berthHome));
  const state = join(root, shortHash(host.machineName()));
  const fits = Buffer.byteLength(state) <= localSockets.longestSocketDirectory;
  const sockets = fits ? state : `/tmp/berth-${process.getuid?.()}-${shortHash(state)}`;
  return {
    root,
    moved: !!berthHome,
    config: berthHome ? join(root, 'config.toml') : join(accountHome(), '.config', 'berth', 'config.toml'),
    state,
    sockets,
    socket: localSockets.socketAddress(sockets, 'supervisor'),
    lock: join(state, 'supervisor.lock'),
  };
}

/** Throws if someone else could have planted this directory. One that does not exist passes. */
export function assertOwnDirectory(path: string): void {
  const found = bestEffort(UNREACHABLE, () => lstatSync(path));
  if (!found || !process.getuid || (found.isDirectory() && found.uid === process.getuid())) return;
  throw new BerthError('unsafe', `${path} is not a directory of yours. Remove it, or set BERTH_HOME to another place.`);
}

export function ensureStateDirectories({ root, state, sockets }: Paths): void {
  ensureDirectory(root);
  // A BERTH_HOME that has other uses, such as the home itself or /tmp, keeps its mode.
  if (root !== realPath(accountHome()) && !(statSync(root).mode & 0o1000))
    bestEffort(DENIED, () => chmodSync(root, 0o700));
  for (const directory of [state, sockets]) {
    ensureDirectory(directory);
    assertOwnDirectory(directory);
    chmodSync(directory, 0o700);
    host.makePrivate(directory);
  }
}

/** An empty `.git` folder is no repository. Codex's sandbox makes one in /tmp and in its workspace while a command runs. */
export function isWorkTreeTop(directory: string): boolean {
  const marker = join(directory, '.git');
  return (
    existsSync(marker) &&
    (existsSync(join(marker, 'HEAD')) || !!bestEffort(UNREACHABLE, () => statSync(marker).isFile()))
  );
}

/** The real path of the git work tree's top, or else of the directory. */
export function workspaceOf(directory: string): string {
  const start = realPath(directory);
  for (let at = start; ; at = dirname(at)) {
    if (isWorkTreeTop(at)) return at;
    if (dirname(at) === at) return start;
  }
}

/** The working directory, which may have been deleted. */
export function currentDirectory(): string {
  return bestEffort(UNREACHABLE, () => process.cwd()) ?? '/';
}
