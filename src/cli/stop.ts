import type { Command } from 'commander';
import type { Stopped } from '../base/protocol/messages/kept.js';
import type { Overview } from '../base/protocol/messages/listing.js';
import { workspaceMatcher } from '../base/text/names.js';
import { withProgress } from '../base/text/progress.js';
import { BerthError, errorCode } from '../system/errors.js';
import { currentDirectory } from '../system/paths.js';
import { say } from '../system/printable.js';
import { requireSession, stop } from '../view/client.js';
import { folderName } from '../view/format.js';
import { familyOf, processesOf, readListing } from '../view/listing.js';
import { familiarName } from '../view/process-rows.js';
import { stopServers } from '../view/stop-servers.js';
import { down } from './down.js';
import { printJson } from './output.js';
import { outermost, settle, tell } from './stop-results.js';

interface Options {
  all?: boolean;
  servers?: boolean;
  json?: boolean;
}

/** Where the user named nothing, an id or a port alone would not tell what has gone. */
function describeStopped({ sessions }: Overview, id: string): string {
  for (const session of sessions) {
    const server = processesOf(session).find(({ ports }) => ports.some((port) => `:${port}` === id));
    const place = folderName(session.workspace);
    if (session.id === id) return `${id}, ${session.agent} in ${place}`;
    if (server) return `${familiarName(server)} on ${id} in ${place}`;
  }
  return id;
}

function tellWhatStays({ sessions, kept, containers = [] }: Overview): void {
  const left = containers.filter(({ session }) => !sessions.some(({ id }) => id === session));
  const names = [...kept.filter(({ state }) => state !== 'ended'), ...left].map(({ name }) => name);
  if (names.length > 0) say(`what is kept stays: ${names.join(', ')}. Stop each with \`berth stop NAME\`.`);
}

async function stopEverySession(listing: Overview): Promise<Stopped[]> {
  const { own, others } = outermost(listing.sessions, listing);
  return [...(await settle(others.map((id) => stop(id)))), ...(await settle(own.map((id) => stop(id))))];
}

async function stopSeveral(word: string | undefined, { servers, json }: Options): Promise<void> {
  const listing = await withProgress('waiting for the supervisor', readListing());
  const sessions = word === undefined ? listing.sessions : familyOf(listing, requireSession(word, listing));
  const results = await (servers ? settle(stopServers(listing, sessions)) : stopEverySession(listing));
  if (json) return printJson(results);
  for (const result of results) tell(result, describeStopped(listing, result.id));
  if (results.length === 0 && !process.exitCode)
    say(`there is no ${servers ? 'server' : 'session'} to stop. See \`berth ps\`.`);
  if (word === undefined) tellWhatStays(await readListing());
}

async function stopWord(word: string | undefined, options: Options): Promise<void> {
  if ((word === undefined) === !options.all) {
    throw new BerthError('usage', "give either an id, a workspace's folder name, `.` or --all. See `berth ps`.");
  }
  if (word === undefined || options.servers) return stopSeveral(word, options);
  const result = await withProgress(`stopping ${word}`, stop(word)).catch(async (error: unknown) => {
    const removed = errorCode(error) === 'not-found' ? (await readListing()).removedWorkspaces : undefined;
    if (!removed?.some(workspaceMatcher(word, currentDirectory()))) throw error;
  });
  // A work tree that has been removed answers to its name even with no session, since nothing can want what is left.
  if (!result) return down(word, options);
  if (options.json) printJson(result);
  else tell(result);
}

export function registerStop(program: Command): void {
  program
    .command('stop')
    .description(
      'stop a tree, a session, a call or what is kept, with all that it runs: TERM, then KILL after the grace period',
    )
    .argument('[id]', "an id or a name from `berth ps`, a workspace's folder name, `.` for this workspace, or :PORT")
    .option('--all', 'stop every session; what is kept stays')
    .option('--servers', "stop only the session's servers, and leave its agent")
    .option('--json', 'print what was stopped as JSON')
    .action(stopWord);
}
