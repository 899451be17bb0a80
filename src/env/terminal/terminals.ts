import { stat } from 'node:fs/promises';
import type { Origin } from '../../client/messages/env-report.js';
import { identityKey } from '../../platform/processes.js';
import type { Answer } from '../answer.js';
import { expandGlob } from '../freshness/glob.js';
import { scanStartupFiles } from '../freshness/scan.js';
import { type Dependency, pathOf, touchedSince } from '../freshness/stamps.js';
import type { Target } from '../probe/target.js';
import type { EnvRequest, Variables } from '../request.js';
import { recogniseShell } from '../shells/index.js';
import { type Shell, SYSTEM_PATH_FILES } from '../shells/shell.js';
import { findLaunchingShell, type LaunchingShell } from './ancestry.js';

const MAX_REMEMBERED = 64;
/** Linux rounds the start of a process down to this. */
const START_PRECISION_MS = 10;
const LOGIN_FILE = /[./_]z?(profile|login)$/;
const SYSTEM_FILE = /^\/(etc|usr|opt|nix|private\/etc|Library)\//;
/** Shells write these by themselves, so a change is nobody's edit. A running fish follows its file of variables. */
const GENERATED_FILE = /\/(\.cache\/|\.zcompdump|\.(zsh|bash)_sessions\/|fish_variables$)/;

interface StartupFiles {
  all: Dependency[];
  /** Those of the user's that only a login shell reads. */
  loginOnly: Dependency[];
  /** False when a file of the user's sources another whose name only running the shell would tell. */
  complete: boolean;
}

async function readStartupFiles(shell: Shell, env: Variables, cwd: string, signal: AbortSignal): Promise<StartupFiles> {
  const roots = [...shell.startupFiles(env), ...SYSTEM_PATH_FILES];
  const scan = await scanStartupFiles(roots, env, cwd, signal);
  const everyShells = roots.filter((path) => !LOGIN_FILE.test(path));
  const { dependencies: common } = await scanStartupFiles(everyShells, env, cwd, signal);
  const all = [...scan.dependencies];
  return {
    all,
    loginOnly: all.filter((one) => one.startsWith('stat:') && !common.has(one) && !SYSTEM_FILE.test(pathOf(one))),
    complete: scan.unresolved.every(({ place }) => SYSTEM_FILE.test(place)),
  };
}

async function wasEdited(dependency: Dependency, time: number): Promise<boolean> {
  const path = pathOf(dependency);
  if (dependency.startsWith('stat:')) return touchedSince(path, time);
  if (dependency.startsWith('glob:')) {
    const matches = (await expandGlob(path)).map((match): Dependency => `stat:${match}`);
    return (await findEdit(matches, time)) !== undefined;
  }
  // Of a path that is only tested for, nothing counts but its coming into being.
  const stats = dependency.startsWith('exists:') ? await stat(path).catch(() => undefined) : undefined;
  return !!stats && (stats.isFile() || stats.isDirectory()) && stats.birthtimeMs > time;
}

/** A deleted file is no edit here, since filling in would not take its variables away. */
async function findEdit(dependencies: Dependency[], time: number): Promise<string | undefined> {
  const paths = dependencies.filter((one) => !GENERATED_FILE.test(one));
  const edited = await Promise.all(paths.map((one) => wasEdited(one, time)));
  return paths.map(pathOf).find((_, index) => edited[index]);
}

async function judge(shell: LaunchingShell, all: Dependency[], loginOnly: Dependency[]): Promise<Origin> {
  const unread =
    (await findEdit(all, shell.startedAt + START_PRECISION_MS)) ??
    (await findEdit(loginOnly, (shell.loggedInAt ?? 0) + START_PRECISION_MS));
  return unread ? { kind: 'old-terminal', unread } : { kind: 'terminal' };
}

/** Tells whether a launch comes from a shell that has run the current start-up files. */
export class Terminals {
  /** A list holds for as long as none of its files is edited, and after that its shell is out of date for good. */
  readonly #files = new Map<string, StartupFiles>();

  /** `probe` is called only where reading the start-up files does not reveal them all. */
  async originOf(
    { pid, env, parent }: EnvRequest,
    target: Target,
    signal: AbortSignal,
    probe: () => Promise<Answer | undefined>,
  ): Promise<Origin> {
    const kind = recogniseShell(target.shell);
    const shell = kind && pid !== undefined && !parent ? findLaunchingShell(pid, kind, env) : undefined;
    if (!kind || !shell) return { kind: 'other' };

    const key = JSON.stringify([identityKey(shell.process), target]);
    const files =
      this.#files.get(key) ?? (await readStartupFiles(kind, { ...env, ...target.base }, target.cwd, signal));
    if (signal.aborted) return { kind: 'other' };
    this.#files.set(key, files);
    for (const oldest of this.#files.keys()) if (this.#files.size > MAX_REMEMBERED) this.#files.delete(oldest);

    const origin = await judge(shell, files.all, files.loginOnly);
    if (origin.kind !== 'terminal' || files.complete) return origin;
    const answer = await probe();
    if (!answer || answer.failure || answer.uncacheable) return { kind: 'other' };
    return judge(shell, [...answer.stamps.keys()], []);
  }
}
