// Where agents find the call helper. They use a copy of it and of the integrations, outside the package: `pkill -f node`
// would match a path under node_modules, and an upgrade takes the package away from running sessions for a while.
import { copyFileSync, cpSync, existsSync, linkSync, lstatSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, DENIED, DISK_FULL, UNREACHABLE } from './errors.js';
import { isExecutable } from './executable.js';
import { ensureDirectory, readText, rename, replaceFile } from './files.js';
import { shortHash } from './hash.js';
import { encodeFields, type Fields } from './helper-fields.js';
import { host } from './host.js';
import { accountHome, assertOwnDirectory, berthPaths, packagePath } from './paths.js';

const UNUSED_COPY_MS = 90 * 24 * 3600 * 1000;

export const NO_HELPER =
  'the caps per call are off, because Berth was installed without a C compiler and so has no call helper. ' +
  'Install `cc` and then Berth again, or install a packed release.';

/** The helper that this package has for this machine. An install from source has none unless `cc` was there. */
export function packagedHelper(): string | undefined {
  const path = packagePath('dist', 'native', host.helperFolder(), `berth-call${host.programSuffix}`);
  return isExecutable(path) ? path : undefined;
}

/** The folder for copies. It is apart from the state, which people delete when they want a fresh start. */
export function copiesFolder(): string {
  const { root, moved } = berthPaths();
  const usual = join(moved ? root : join(accountHome(), '.local', 'share', 'berth'), 'helper');
  // Node's own container image has its home in /home/node. Sandboxed commands can write /tmp, but not /var/tmp.
  // An agent may take the kind of a shell from anywhere in its path.
  return /node|bash|zsh/.test(usual) ? `/var/tmp/berth-${process.getuid?.()}-${shortHash(usual)}` : usual;
}

function makeCopy(copy: string, packaged: string): void {
  const draft = `${copy}.${process.pid}`;
  try {
    rmSync(draft, { recursive: true, force: true });
    ensureDirectory(draft);
    copyFileSync(packaged, join(draft, 'berth-call'));
    for (const part of ['shell', 'integrations']) cpSync(packagePath(part), join(draft, part), { recursive: true });
    // This fails if another launch has just made the same copy, which serves as well.
    bestEffort(['ENOTEMPTY', 'EEXIST'], () => rename(draft, copy));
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
  const packaged = host.helperWrapsCalls ? packagedHelper() : undefined;
  if (!packaged) return undefined;
  const copy = join(copiesFolder(), shortHash(`${packaged} ${readText(packagePath('dist', 'helper-stamp'))}`));
  return bestEffort([...UNREACHABLE, ...DISK_FULL], () => {
    ensureDirectory(dirname(copy));
    assertOwnDirectory(dirname(copy));
    if (!existsSync(copy)) {
      makeCopy(copy, packaged);
      bestEffort(UNREACHABLE, () => removeUnusedCopies(dirname(copy)));
    }
    bestEffort(UNREACHABLE, () => utimesSync(copy, new Date(), new Date()));
    return isExecutable(join(copy, 'berth-call')) ? copy : undefined;
  });
}

let knownCopy: string | undefined;

/** Under BERTH_HOME the copy goes when that folder is deleted, so it is looked for each time. */
function currentCopy(): string | undefined {
  if (!knownCopy || !existsSync(knownCopy)) knownCopy = ensureCopy();
  return knownCopy;
}

/** Like `packagePath`, for a file under shell/ or integrations/ that an agent will use. It makes the copy if need be. */
export function integrationPath(...parts: string[]): string {
  return join(currentCopy() ?? packagePath(), ...parts);
}

/** The helper under another program's name. The file NAME.berth beside it holds the fields. */
export interface Shim {
  /** Within the copy. The package may have a script there, which does what it can without the helper. */
  path: string;
  fields: Fields;
}

/** What any shim needs in order to reach Berth: its folder, and the command that starts Node. */
export function wayToBerth(): Fields {
  const entry = packagePath('dist', 'berth.cjs');
  // On Windows the helper joins these words as they are.
  return { root: berthPaths().root, command: [process.execPath, process.platform !== 'win32' ? entry : `"${entry}"`] };
}

/** The shims whose fields this process has checked. A launch uses a dozen. */
const installed = new Map<string, string>();

/** Makes the shim if need be, and gives its path. Nothing if there is no helper, or no room for a copy. */
export function installShim({ path, fields }: Shim): string | undefined {
  const copy = currentCopy();
  if (!copy) return undefined;
  const known = installed.get(path);
  if (known?.startsWith(copy) && existsSync(known)) return known;
  const [program, helper] = [join(copy, path), join(copy, 'berth-call')];
  const [file, text] = [`${program}.berth`, encodeFields({ ...wayToBerth(), ...fields })];
  const made = bestEffort([...UNREACHABLE, ...DISK_FULL], () => {
    if (readText(file) === text && existsSync(program)) return program;
    ensureDirectory(dirname(program));
    // Not a symbolic link, because Codex resolves those, and the helper finds its fields by its own path.
    const draft = `${program}.${process.pid}`;
    if (!bestEffort([...DENIED, 'EXDEV', 'EMLINK', 'ENOTSUP'], () => linkSync(helper, draft) ?? true))
      copyFileSync(helper, draft);
    rename(draft, program);
    // A rename between two links to one file does nothing.
    rmSync(draft, { force: true });
    replaceFile(file, text);
    return program;
  });
  if (made) installed.set(path, made);
  return made;
}

/** Where the supervisor leaves its address, for a shim that knows only Berth's folder. */
export function addressFile(root: string): string {
  return join(root, host.isElevated() ? 'address-elevated' : 'address');
}

/** The folders in which `integrationPath` can lie, for this release or another. */
export function integrationRoots(): string[] {
  return [copiesFolder(), packagePath('shell'), packagePath('integrations')];
}

/** Whether these are the arguments of a running helper, which has put its own name in place of the command. */
export function isCallHelper(argv: readonly string[]): boolean {
  return argv[0] === 'berth-call';
}
