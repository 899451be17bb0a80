import { AGENT_NAMES } from '../../agents/index.js';
import { askIfRunning } from '../../base/protocol/connect.js';
import type { ListedKept } from '../../base/protocol/messages/kept.js';
import type { ListedSession, Listing } from '../../base/protocol/messages/listing.js';
import { currentDirectory, workspaceOf } from '../../system/paths.js';
import { folderName, shortPath } from '../format.js';
import { processLabel } from '../process-rows.js';
import { workspacesIn } from '../workspaces.js';

export type Offer = readonly [word: string, description?: string];

/** A press of Tab does not wait long for the supervisor. */
const ANSWER_MS = 2000;

/** A folder name is offered beside the id. Whether it is ambiguous is for the command to say. */
function sessionNames({ id, name, agent, cwd, workspace }: ListedSession): Offer[] {
  return [
    ...[id, name ?? id].map((word): Offer => [word, `${agent} in ${shortPath(cwd)}`]),
    [folderName(workspace), shortPath(workspace)],
  ];
}

function keptName({ name, state, workspace }: ListedKept): Offer {
  return [name, `${state} in ${shortPath(workspace)}`];
}

function workspaceNames(listing: Listing): Offer[] {
  return workspacesIn({ ...listing, brokers: [] }).map((workspace) => [folderName(workspace), shortPath(workspace)]);
}

function callIds({ calls }: ListedSession): Offer[] {
  return calls.filter(({ state }) => state !== 'finished').map(({ id, command }) => [id, command ?? 'a call']);
}

function pids({ calls, processes }: ListedSession): Offer[] {
  return [...calls.flatMap((call) => call.processes), ...processes].map((one) => [String(one.pid), processLabel(one)]);
}

/** What each argument takes of the things that run. */
const FROM_LISTING: Record<string, (listing: Listing) => Offer[]> = {
  'log --session': ({ sessions }) => sessions.flatMap(sessionNames),
  'limit session': ({ sessions }) => sessions.flatMap(sessionNames),
  'report session': ({ sessions }) => sessions.flatMap(sessionNames),
  'logs name': ({ kept }) => kept.filter(({ output }) => output !== null).map(keptName),
  'restart name': ({ kept }) => kept.filter(({ output }) => output !== null).map(keptName),
  'down workspace': workspaceNames,
  'ps workspace': workspaceNames,
  'stop id': ({ sessions, kept, containers = [] }) => [
    ...sessions.flatMap((session) => [...sessionNames(session), ...callIds(session)]),
    ...kept.map(keptName),
    ...containers.map(({ name, image }): Offer => [name, `container of ${image}`]),
  ],
  'keep target': ({ sessions, kept }) => [
    ...sessions.flatMap((session) => [...pids(session), ...callIds(session)]),
    ...kept.filter(({ state }) => state !== 'spared' && state !== 'ended').map(keptName),
  ],
};

async function brokerNames(): Promise<Offer[]> {
  const here = workspaceOf(currentDirectory());
  const brokers = (await askIfRunning('broker.list', {}, ANSWER_MS)) ?? [];
  return brokers.filter(({ workspace }) => workspace === here).map(({ name, state }) => [name, state]);
}

/** The offers for an option or an argument, which is named like `run --agent` or `stop id`. */
export async function offersFor(name: string): Promise<Offer[]> {
  if (/ (--)?agents?$/.test(name)) {
    return AGENT_NAMES.filter((agent) => agent !== 'generic' || name.includes('--')).map((agent) => [agent]);
  }
  if (name === 'keep --until') return [['workspace', "with the workspace's last session"]];
  if (/^broker \w+ (name|broker)/.test(name)) return brokerNames();
  if (['env explain name', 'env refresh name', 'run --without'].includes(name))
    return Object.keys(process.env).map((key) => [key]);
  const offersIn = FROM_LISTING[name];
  const listing = offersIn && (await askIfRunning('session.list', {}, ANSWER_MS));
  return listing ? [...new Map(offersIn(listing).map((offer) => [offer[0], offer])).values()] : [];
}
