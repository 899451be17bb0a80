import { type Command, Option } from 'commander';
import { alertsFile } from '../alerts/stored.js';
import { askIfRunning } from '../base/protocol/connect.js';
import type { Overview } from '../base/protocol/messages/listing.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { withProgress } from '../base/text/progress.js';
import { BerthError } from '../system/errors.js';
import { portHint } from '../system/host.js';
import { berthPaths } from '../system/paths.js';
import { printable, say } from '../system/printable.js';
import { processes } from '../system/processes.js';
import { briefLine } from '../view/alert-lines.js';
import { idleFor, readListing } from '../view/listing.js';
import type { PlainOptions } from '../view/plain.js';
import { describeContainer, findPortOwners } from '../view/port-owners.js';
import { ORDERS } from '../view/rows.js';
import { inWorkspace, requireWorkspace } from '../view/workspaces.js';
import { duration, portNumber } from './options.js';
import { print, printJson } from './output.js';

const BRIEF_ANSWER_MS = 2000;

interface Options extends PlainOptions {
  brief?: boolean;
  json?: boolean;
  quiet?: boolean;
  port?: number;
}

export function sortOption(): Option {
  return new Option('--sort <order>', 'which trees come first').choices(Object.keys(ORDERS)).default('age');
}

function showPort(listing: Overview, port: number, json: boolean | undefined): void {
  const answer = findPortOwners(listing, port);
  if (!answer.listening) process.exitCode = 1;
  if (json) printJson(answer);
  else if (!answer.listening) say(`nothing listens on TCP port ${port}. See the sessions' ports with \`berth ps\`.`);
  else if (answer.container) print(printable(`port ${port}: ${describeContainer(answer.container)}`));
  else if (answer.owners.length === 0) {
    print(`port ${port}: a process of another user or container. \`${portHint(port)}\` names it.`);
  } else for (const { message } of answer.owners) print(printable(`port ${port}: ${message}`));
}

/** A prompt must not start a supervisor, nor wait long for one. */
async function showBrief(): Promise<void> {
  const paths = berthPaths();
  if (recordedSupervisor(paths)) {
    const listing = await askIfRunning('session.list', {}, BRIEF_ANSWER_MS);
    print(listing ? briefLine(listing) : 'berth does not answer');
    return;
  }
  // The supervisor exits when it is idle, and a kept process that has died stays so.
  const stored = alertsFile(paths.state).peek();
  const alerts = stored?.realm === processes.realm() ? stored.alerts.map(({ alert }) => alert) : [];
  print(briefLine({ sessions: [], alerts: alerts.filter(({ kind }) => kind === 'ended') }));
}

export async function showListing(options: Options, workspace?: string): Promise<void> {
  if (workspace !== undefined && (options.brief || options.port !== undefined))
    throw new BerthError('usage', '--brief and --port are about the whole machine. Leave out the workspace.');
  if (options.brief) return showBrief();
  const all = await withProgress('waiting for the supervisor', readListing());
  if (options.port !== undefined) return showPort(all, options.port, options.json);
  const whole = workspace === undefined ? all : inWorkspace(all, requireWorkspace(workspace, all));
  const listing = options.idle === undefined ? whole : idleFor(whole, options.idle);
  if (options.json) printJson(listing);
  else if (options.quiet) for (const { id } of listing.trees) print(id);
  // Measuring text takes Unicode tables that are slow to load.
  else print((await import('../view/plain.js')).plainListing(listing, options).join('\n'));
}

export function registerPs(program: Command): void {
  const port = new Option('--port <number>', 'say whose TCP port this is').argParser(portNumber);
  const brief = new Option('--brief', 'print one line, for a prompt or the status line of tmux');
  program
    .command('ps')
    .description('list sessions and what each is doing, with their calls, servers and ports, and what is kept')
    .argument('[workspace]', "show only this one: its folder's name, or a path such as `.`")
    .option('-a, --all', 'list every process and the last finished calls too, with pids, caps and peaks')
    .option('-w, --wide', 'print every column and whole commands, as in a pipe')
    .option('--idle <duration>', 'only the trees that have been idle for this long', duration)
    .addOption(brief.conflicts(['all', 'wide', 'idle', 'port', 'quiet', 'json']))
    .addOption(sortOption())
    .addOption(port.conflicts(['idle', 'quiet']))
    .addOption(new Option('-q, --quiet', "print only the trees' ids").conflicts('json'))
    .option('--json', 'print JSON')
    .action((workspace: string | undefined, options: Options) => showListing(options, workspace));
}
