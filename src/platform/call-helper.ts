// Where agents find the call helper. They use a copy of it and of the integrations, outside the package: `pkill -f node`
// would match a path under node_modules, and an upgrade takes the package away from running sessions for a while.
import { copyFileSync, existsSync, linkSync, lstatSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { machine, type } from 'node:os';
import { dirname, join } from 'node:path';
import { attempt } from '../text/errors.js';
import { shortHash } from '../text/hash.js';
import { ensureDirectory, readText, rename } from './files.js';
import { accountHome, assertOwnDirectory, berthPaths, packagePath } from './paths.js';
import { HAS_SH, isExecutable } from './programs.js';

const UNUSED_COPY_MS = 90 * 24 * 3600 * 1000;

export const NO_HELPER =
  'the caps per call are off, because Berth was installed without a C compiler and so has no call helper. ' +
  'Install `cc` and then Berth again, or install a packed release.';

/** The helper that this package has for this machine. An install from source has none unless `cc` was there. */
export function packagedHelper(): string | undefined {
  const [folder, name] = HAS_SH ? [`${type()}-${machine()}`, 'berth-call'] : ['Windows_NT-x86_64', 'berth-call.exe'];
  const path = packagePath('dist', 'native', folder, name);
  return isExecutable(path) ? path : undefined;
}

/** The folder for copies. It is apart from the state, which people delete when they want a fresh start. */
export function copiesFolder(): string {
  const { root, moved } = berthPaths();
  const usual = join(moved ? root : join(accountHome(), '.local', 'share', 'berth'), 'helper');
  // Node's own container image has its home in /home/node. Sandboxed commands can write /tmp, but not /var/tmp.
  return usual.includes('node') ? `/var/tmp/berth-${process.getuid?.()}-${shortHash(usual)}` : usual;
}

/** The package's bridge to each route is replaced by the helper itself. */
function copyFolder(from: string, to: string, helper: string): void {
  ensureDirectory(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) copyFolder(source, target, helper);
    else if (!existsSync(`${source}.route`)) copyFileSync(source, target);
    // Not a symbolic link, because Codex resolves those, and the helper finds its route by its own path.
    else if (!attempt(() => linkSync(helper, target) ?? true)) copyFileSync(helper, target);
  }
}

function makeCopy(copy: string, packaged: string): void {
  const draft = `${copy}.${process.pid}`;
  try {
    rmSync(draft, { recursive: true, force: true });
    ensureDirectory(draft);
    const helper = join(draft, 'berth-call');
    copyFileSync(packaged, helper);
    for (const part of ['shell', 'integrations'].filter((name) => existsSync(packagePath(name))))
      copyFolder(packagePath(part), join(draft, part), helper);
    symlinkSync(packagePath('dist'), join(draft, 'dist'));
    // This fails if another launch has just made the same copy, which serves as well.
    attempt(() => rename(draft, copy));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function removeUnusedCopies(folder: string): void {
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - lstatSync(path).mtimeMs > UNUSED_COPY_MS) rmSync(path, { recursive: true, force: true });
  }
}

/** Nothing if no copy can be made or run, as on a full disk or one that is mounted noexec. */
function ensureCopy(): string | undefined {
  const packaged = HAS_SH ? packagedHelper() : undefined;
  if (!packaged) return undefined;
  const copy = join(copiesFolder(), shortHash(`${packaged} ${readText(packagePath('dist', 'helper-stamp'))}`));
  return attempt(() => {
    ensureDirectory(dirname(copy));
    assertOwnDirectory(dirname(copy));
    if (!existsSync(copy)) {
      makeCopy(copy, packaged);
      attempt(() => removeUnusedCopies(dirname(copy)));
    }
    attempt(() => utimesSync(copy, new Date(), new Date()));
    return isExecutable(join(copy, 'shell', 'berth-shell')) ? copy : undefined;
  });
}

let base: string | undefined;

/** Like `packagePath`, for a file under shell/ or integrations/ that an agent will use. It makes the copy if need be. */
export function integrationPath(...parts: string[]): string {
  base ??= ensureCopy() ?? packagePath();
  return join(base, ...parts);
}

/** Under BERTH_HOME the copy goes when that folder is deleted, and running agents then have no shell until it is back. */
export function restoreCopy(): void {
  ensureCopy();
}

/** The folders in which `integrationPath` can lie, for this release or another. */
export function integrationRoots(): string[] {
  return [copiesFolder(), packagePath('shell'), packagePath('integrations')];
}

/** Whether these are the arguments of a running helper, which has put its own name in place of the command. */
export function isCallHelper(argv: readonly string[]): boolean {
  return argv[0] === 'berth-call';
}
