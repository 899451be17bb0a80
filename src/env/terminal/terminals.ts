import type { LaunchOrigin } from '../../base/protocol/messages/env-report.js';
import { identityKey } from '../../system/processes.js';
import type { Answer } from '../answer.js';
import { scanStartupFiles } from '../freshness/scan.js';
import { type Dependency, pathOf } from '../freshness/stamps.js';
import type { ProbeTarget } from '../probe/target.js';
import type { EnvRequest, Variables } from '../request.js';
import { recogniseShell } from '../shells/index.js';
import { type Shell, SYSTEM_PATH_FILES } from '../shells/shell.js';
import { type Additions, exportsOf, findAdditions, type OldTerminal } from './additions.js';
import { findLaunchingShell, type LaunchingShell } from './ancestry.js';
import { lastEdit } from './edits.js';
import { type Snapshot, Snapshots } from './snapshots.js';

const MAX_REMEMBERED = 64;
/** Linux rounds the start of a process down to this. */
const START_PRECISION_MS = 10;
const LOGIN_FILE = /[./_]z?(profile|login)$/;
const SYSTEM_FILE = /^\/(etc|usr|opt|nix|private\/etc|Library)\//;
/** Files that a terminal has not run at all have certainly given it nothing. */
const NEVER_RUN: Snapshot = { asked: true, has: () => false };

interface StartupFiles {
  all: Dependency[];
  /** Those of the user's that only a login shell reads. */
  loginOnly: Dependency[];
  /** False when a file of the user's sources another whose name only running the shell would tell. */
  complete: boolean;
  /** The names that they assign, and the folders that they put on PATH. */
  exports: string[];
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
    exports: [...scan.origins.keys()],
  };
}

/** What is known of one shell process. */
interface Terminal {
  /** The list holds for as long as none of its files is edited, and after that the shell is out of date for good. */
  files: StartupFiles;
  /** The earliest that its start has appeared. A step of the clock moves a start, and leaves the times of files. */
  startedAt: number;
  held: Set<string>;
  /** It has been told what Berth was in doubt about. */
  isTold: boolean;
}

export interface Placement {
  origin: LaunchOrigin;
  /** Only for an old terminal. With `tells`, its doubts are given this once, and never again. */
  additions?(answer: Answer, tells: boolean): Promise<Additions>;
}

/** Tells whether a launch comes from a shell that has run the current start-up files, and if not, what it has missed. */
export class Terminals {
  readonly #known = new Map<string, Terminal>();
  readonly #snapshots: Snapshots;

  constructor(snapshotsFile: string) {
    this.#snapshots = new Snapshots(snapshotsFile);
  }

  /** Puts a whole answer on record, for the terminals that start before the next edit. */
  async remember(target: ProbeTarget, { stamps, values, origins }: Answer): Promise<void> {
    const exports = [...origins.keys(), ...exportsOf(Object.fromEntries(values), target.base.HOME)];
    this.#snapshots.add(target, (await lastEdit([...stamps.keys()])).time, exports, true);
  }

  /** `probe` is called only where reading the start-up files does not reveal them all. */
  async place(
    { pid, env, parent }: EnvRequest,
    target: ProbeTarget,
    signal: AbortSignal,
    probe: () => Promise<Answer | undefined>,
  ): Promise<Placement> {
    const other: Placement = { origin: { kind: 'other' } };
    const kind = recogniseShell(target.shell);
    const shell = kind && pid !== undefined && !parent ? findLaunchingShell(pid, kind, env) : undefined;
    if (!kind || !shell) return other;

    const key = JSON.stringify([identityKey(shell.process), target]);
    const known = this.#known.get(key);
    const files = known?.files ?? (await readStartupFiles(kind, { ...env, ...target.base }, target.cwd, signal));
    if (signal.aborted) return other;
    // What a probe starts with comes from no file, so no edit has added it.
    const terminal = known ?? {
      files,
      startedAt: shell.startedAt,
      held: new Set(exportsOf(target.base, target.base.HOME)),
      isTold: false,
    };
    terminal.startedAt = Math.min(terminal.startedAt, shell.startedAt);
    this.#known.set(key, terminal);
    for (const oldest of this.#known.keys()) if (this.#known.size > MAX_REMEMBERED) this.#known.delete(oldest);

    const [edit, loginEdit] = await Promise.all([lastEdit(files.all), lastEdit(files.loginOnly)]);
    if (!known) this.#snapshots.add(target, edit.time, files.exports, false);
    const old = (unread: string): Placement => this.#oldTerminal(terminal, shell, unread, env, target);
    if (edit.time > terminal.startedAt + START_PRECISION_MS) return old(edit.path);
    if (loginEdit.time > (shell.loggedInAt ?? 0) + START_PRECISION_MS) return old(loginEdit.path);
    if (files.complete) return { origin: { kind: 'terminal' } };
    const answer = await probe();
    if (!answer || answer.failure || answer.uncacheable) return other;
    const hiddenEdit = await lastEdit([...answer.stamps.keys()]);
    return hiddenEdit.time > terminal.startedAt + START_PRECISION_MS
      ? old(hiddenEdit.path)
      : { origin: { kind: 'terminal' } };
  }

  #oldTerminal(
    terminal: Terminal,
    shell: LaunchingShell,
    unread: string,
    env: Variables,
    target: ProbeTarget,
  ): Placement {
    const { HOME } = target.base;
    for (const exported of exportsOf(env, HOME)) terminal.held.add(exported);
    const snapshotAt = (time: number | undefined): Snapshot | undefined =>
      time === undefined ? NEVER_RUN : this.#snapshots.at(target, time + START_PRECISION_MS);
    const [atStart, atLogin] = [terminal.startedAt, shell.loggedInAt].map(snapshotAt);
    const loginOnly = new Set<string | undefined>(terminal.files.loginOnly.map(pathOf));
    const snapshotFor: OldTerminal['snapshotFor'] = (file) => (loginOnly.has(file) ? atLogin : atStart);
    return {
      origin: { kind: 'old-terminal', unread },
      async additions(answer, tells): Promise<Additions> {
        const found = await findAdditions({ held: terminal.held, unread, snapshotFor }, answer, HOME);
        if (terminal.isTold) found.doubtful.clear();
        terminal.isTold ||= tells && found.doubtful.size > 0;
        return found;
      },
    };
  }
}
