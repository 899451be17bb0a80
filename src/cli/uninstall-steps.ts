// An uninstall from start to end. src/bin/uninstall.ts runs it without the package, so nothing that this file imports
// may load a system's back end or read one of the package's files.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Connection } from '../base/protocol/connection.js';
import type { Listing } from '../base/protocol/messages/listing.js';
import { type ListedChange, listedChange, type Obstacle } from '../setup/change.js';
import { launcherDirectory, type SetupContext } from '../setup/description.js';
import type { Places } from '../setup/receipt.js';
import {
  type Detachment,
  detach,
  type KnownSetup,
  listRemains,
  planDetachment,
  removeRemains,
} from '../setup/removal.js';
import { agentsInOwnRecords, agentsInSessionRecords, isRunning, type RunningAgent } from '../setup/running.js';
import { BerthError } from '../system/errors.js';
import { compiledCodeFolder } from '../system/home.js';
import { plural } from '../system/printable.js';
import { confirm, hasTerminal } from './confirm.js';
import { printJson, printLines } from './output.js';
import { AFTER_LAUNCHERS_GO, listChanges, printObstacles } from './setup-output.js';

export interface UninstallOptions {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** What differs between `berth uninstall` and the uninstaller that outlives the package. */
export interface Installation {
  known: KnownSetup[];
  /** Those that may have the PATH line, even if no receipt says so. */
  rcFiles: string[];
  places: Places | undefined;
  connect(): Promise<Connection | undefined>;
  stopSupervisor(): Promise<unknown>;
  /** The command that runs this again. */
  again: string;
  removePackage?: string;
}

interface Outcome {
  complete: boolean;
  changes: ListedChange[];
  obstacles: Obstacle[];
  /** The agents for whose sake the supervisor and the scripts stay. */
  running: RunningAgent[];
  /** Kept processes and brokers in use, which go on with no supervisor. */
  left: { name: string; pid: number; workspace: string }[];
}

/** How long the clean-up of a session that has just ended may hold things up. */
const CLEANUP_MS = 15_000;
const POLL_MS = 100;

function changesOf({ changes }: Detachment, remains: string[]): ListedChange[] {
  const removals = remains.map((file) => ({ file, action: 'remove' as const }));
  return [...changes.map(listedChange), ...removals];
}

async function listAfterCleanup(connection: Connection): Promise<Listing> {
  for (const deadline = Date.now() + CLEANUP_MS; ; await pause(POLL_MS)) {
    const listing = await connection.request('session.list', {});
    if (listing.sessions.every(({ pid }) => isRunning(pid)) || Date.now() > deadline) return listing;
  }
}

/** A broker that nobody uses was about to be stopped anyway, and with no supervisor it would run for ever. */
async function stopIdleBrokers(connection: Connection): Promise<Outcome['left']> {
  const inUse: Outcome['left'] = [];
  for (const { name, workspace, pid, origin, holders, clients } of await connection.request('broker.list', {})) {
    if (pid === null || origin === 'orphan') continue;
    if (holders.length === 0 && clients === 0) await connection.request('broker.stop', { pid }, CLEANUP_MS);
    else inUse.push({ name, pid, workspace });
  }
  return inUse;
}

/** A supervisor that is hung or can't start must not stand in the way, so its failures are only a missing answer. */
function unanswered(error: unknown): undefined {
  if (!(error instanceof BerthError)) throw error;
  return undefined;
}

async function askSupervisor(
  installation: Installation,
): Promise<{ connection: Connection; listing: Listing } | undefined> {
  const connection = await installation.connect().catch(unanswered);
  const listing = connection && (await listAfterCleanup(connection).catch(unanswered));
  if (connection && listing) return { connection, listing };
  connection?.close();
  return undefined;
}

async function carryOut(plan: Detachment, context: SetupContext, installation: Installation): Promise<Outcome> {
  const { places } = installation;
  const { shared, obstacles } = plan;
  // This comes first, so that no session starts after the look at which are running.
  detach(plan, context);
  // A hung supervisor is replaced while the first question waits, and it is the successor that has to be stopped.
  const { connection, listing } = (await askSupervisor(installation)) ?? (await askSupervisor(installation)) ?? {};
  try {
    const sessions = listing?.sessions ?? (places ? agentsInSessionRecords(places.state) : []);
    const agents = [...agentsInOwnRecords(shared.processRecords ?? []), ...sessions];
    const running = [...new Map(agents.map(({ pid, cwd }) => [pid, { pid, cwd }])).values()];
    // Settings that could not be changed still name the scripts, and the agent would fail without them.
    if (running.length + obstacles.length > 0)
      return { complete: false, changes: changesOf(plan, []), obstacles, running, left: [] };

    const kept = (listing?.kept ?? [])
      .filter(({ state }) => state !== 'ended')
      .map(({ name, pid, workspace }) => ({ name, pid, workspace }));
    const brokers = connection && (await stopIdleBrokers(connection).catch(unanswered));
    await installation.stopSupervisor();
    const changes = changesOf(plan, listRemains(shared, places));
    removeRemains(shared, places, context);
    return { complete: true, changes, obstacles, running, left: [...kept, ...(brokers ?? [])] };
  } finally {
    connection?.close();
  }
}

function describeUnfinished({ running, obstacles }: Outcome, { again }: Installation): string[] {
  if (obstacles.length > 0)
    return [`The uninstall is not finished. See to the files above, then run \`${again}\` again.`];
  return [
    `Agents now start without Berth. The supervisor and its scripts stay for ${plural(running.length, 'running agent')}:`,
    ...running.map(({ pid, cwd }) => `  pid ${pid}${cwd ? ` in ${cwd}` : ''}`),
    `When ${running.length === 1 ? 'it has' : 'they have'} ended, run \`${again}\` again.`,
  ];
}

/** A folder that BERTH_HOME chose also holds the config, so only its parts are to be deleted. */
function describeDisposable({ disposable, state }: Places): string[] {
  const root = dirname(state);
  const saved = disposable === state ? [compiledCodeFolder(root), join(root, 'address')] : [];
  return [
    ...(existsSync(disposable) ? [`To remove the log and the records, delete ${disposable}`] : []),
    ...saved.filter(existsSync).map((path) => `To remove what was saved for quick starts, delete ${path}`),
  ];
}

function describeFinished({ left }: Outcome, { places, removePackage }: Installation): string[] {
  return [
    'Berth is uninstalled.',
    ...(left.length > 0 ? ['These were left running, and nothing will stop them now but you:'] : []),
    ...left.map(({ name, pid, workspace }) => `  pid ${pid}: ${name} in ${workspace}`),
    ...(places && existsSync(places.config) ? [`Your config stays in ${places.config}`] : []),
    ...(places ? describeDisposable(places) : []),
    ...(removePackage ? [`To remove the package, run: ${removePackage}`] : []),
  ];
}

export async function runUninstall(
  options: UninstallOptions,
  context: SetupContext,
  installation: Installation,
): Promise<void> {
  const { yes, dryRun, json } = options;
  if (!yes || dryRun) {
    if (!dryRun && (json || !hasTerminal()))
      throw new BerthError(
        'usage',
        'there is no terminal to ask in. Add --yes to uninstall, or --dry-run to see the changes.',
      );
    const plan = planDetachment(installation.known, installation.rcFiles, context);
    const changes = changesOf(plan, listRemains(plan.shared, installation.places));
    if (json) return printJson({ complete: false, changes, obstacles: plan.obstacles, running: [], left: [] });
    printLines(['Uninstalling stops the supervisor, and no agent or kept process.', ...listChanges(changes, true)]);
    if (dryRun) return printObstacles(plan.obstacles, true);
    if (!(await confirm('Uninstall Berth?'))) throw new BerthError('declined', 'nothing was changed.');
  }
  // The plan is made afresh, since an agent may have rewritten its settings while the question stood.
  const outcome = await carryOut(
    planDetachment(installation.known, installation.rcFiles, context),
    context,
    installation,
  );
  if (!outcome.complete) process.exitCode = 1;
  if (json) return printJson(outcome);
  printLines(listChanges(outcome.changes));
  printObstacles(outcome.obstacles, true);
  const hadLaunchers = outcome.changes.some(({ file }) => dirname(file) === launcherDirectory(context));
  const ending = (outcome.complete ? describeFinished : describeUnfinished)(outcome, installation);
  printLines([...(outcome.changes.length > 0 ? [''] : []), ...ending, ...(hadLaunchers ? AFTER_LAUNCHERS_GO : [])]);
}
