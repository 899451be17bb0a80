import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { allAgents } from '../agents/index.js';
import { connect } from '../base/protocol/connect.js';
import type { Connection } from '../base/protocol/connection.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { type SetupContext, type SetupTarget, setupContext } from '../setup/description.js';
import { ownFiles } from '../setup/plan.js';
import { findRcFiles } from '../setup/rc-files.js';
import type { KnownSetup } from '../setup/removal.js';
import { commandsForUser } from '../setup/scripts.js';
import { currentPlaces } from '../setup/shared.js';
import { berthPaths, packagePath } from '../system/paths.js';
import { shellQuote } from '../system/printable.js';
import { stopSupervisor } from './daemon.js';
import { runUninstall, type UninstallOptions } from './uninstall-steps.js';

function knownSetup(target: SetupTarget, context: SetupContext): KnownSetup {
  const description = target.setup(context);
  const { settings = [], processRecords, workFolder } = description;
  const files = [...ownFiles(target, description, context), ...commandsForUser(context)].map(({ file }) => file);
  return { agent: target.name, settings, files, processRecords, workFolder };
}

function howToRemovePackage(): string {
  const folder = packagePath();
  if (/[\\/]\.?pnpm[\\/]/.test(folder)) return 'pnpm remove -g berth-supervisor';
  // After `nvm use`, a plain `npm rm -g` would look under another Node, and find nothing.
  const prefix = /^(.*)\/lib\/node_modules\/berth-supervisor$/.exec(folder)?.[1];
  return `npm rm -g ${prefix ? `--prefix ${shellQuote(prefix)} ` : ''}berth-supervisor`;
}

/** If none is running, a new one reads the records, and so knows what still runs. */
async function reachSupervisor(): Promise<Connection | undefined> {
  const paths = berthPaths();
  // Left to its watcher, a suspended one would get a successor at some time of the watcher's choosing.
  if (recordedSupervisor(paths)?.stopped) await stopSupervisor();
  return existsSync(paths.state) ? connect() : undefined;
}

async function uninstall(options: UninstallOptions): Promise<void> {
  const context = setupContext();
  const targets = await Promise.all(allAgents().map((agent) => agent.loadSetup()));
  await runUninstall(options, context, {
    known: targets.map((target) => knownSetup(target, context)),
    rcFiles: findRcFiles(context)?.files ?? [],
    places: currentPlaces(),
    connect: reachSupervisor,
    stopSupervisor,
    again: 'berth uninstall',
    removePackage: howToRemovePackage(),
  });
}

export function registerUninstall(program: Command): void {
  program
    .command('uninstall')
    .description('undo every setup, stop the supervisor, and remove what Berth installed')
    .option('-y, --yes', 'do not ask first')
    .option('--dry-run', 'list the changes, and make none')
    .option('--json', 'print the result as JSON')
    .action(uninstall);
}
