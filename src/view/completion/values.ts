import { AGENT_NAMES } from '../../agents/index.js';
import { connectIfRunning } from '../../base/protocol/connect.js';
import type { ListedKept } from '../../base/protocol/messages/kept.js';
import type { ListedSession } from '../../base/protocol/messages/listing.js';
import type { Result } from '../../base/protocol/operations.js';
import { currentDirectory, workspaceOf } from '../../system/paths.js';
import { folderName, shortPath } from '../format.js';
import { processLabel } from '../process-rows.js';
import type { Offer } from './resolve.js';

const ANSWER_MS = 2000;

/** A press of Tab starts no supervisor, and does not wait long for one. */
async function askIfRunning<Name extends 'session.list' | 'broker.list'>(op: Name): Promise<Result<Name> | undefined> {
  const connection = await connectIfRunning().catch(() => undefined);
  return connection
    ?.request(op, {}, ANSWER_MS)
    .catch(() => undefined)
    .finally(() => connection.close());
}

async function fromSessions(
  offers: (session: ListedSession) => Offer[],
  isOffered: (entry: ListedKept) => boolean = (): boolean => false,
  { withContainers = false }: { withContainers?: boolean } = {},
): Promise<Offer[]> {
  const { sessions = [], kept = [], containers = [] } = (await askIfRunning('session.list')) ?? {};
  const names = kept
    .filter(isOffered)
    .map(({ name, state, workspace }): Offer => [name, `${state} in ${shortPath(workspace)}`]);
  if (withContainers) names.push(...containers.map(({ name, image }): Offer => [name, `container of ${image}`]));
  return [
    ...new Map<string, Offer>([...sessions.flatMap(offers), ...names].map((offer) => [offer[0], offer])).values(),
  ];
}

function sessionId({ id, agent, cwd }: ListedSession): Offer[] {
  return [[id, `${agent} in ${shortPath(cwd)}`]];
}

/** A folder name is offered beside the id. Whether it is ambiguous is for the command to say. */
function sessionNames(session: ListedSession): Offer[] {
  return [...sessionId(session), [folderName(session.workspace), shortPath(session.workspace)]];
}

function callIds({ calls }: ListedSession): Offer[] {
  return calls.filter(({ state }) => state !== 'finished').map(({ id, command }) => [id, command ?? 'a call']);
}

function pids({ calls, processes }: ListedSession): Offer[] {
  return [...calls.flatMap((call) => call.processes), ...processes].map((one) => [String(one.pid), processLabel(one)]);
}

async function brokerNames(): Promise<Offer[]> {
  const here = workspaceOf(currentDirectory());
  const brokers = (await askIfRunning('broker.list')) ?? [];
  return brokers.filter(({ workspace }) => workspace === here).map(({ name, state }) => [name, state]);
}

export async function offersFor(name: string): Promise<Offer[]> {
  if (/ (--)?agents?$/.test(name)) {
    return AGENT_NAMES.filter((agent) => agent !== 'generic' || name.includes('--')).map((agent) => [agent]);
  }
  if (name.endsWith(' --session') || name === 'limit session') return fromSessions(sessionNames);
  if (name === 'stop id')
    return fromSessions(
      (session) => [...sessionNames(session), ...callIds(session)],
      () => true,
      { withContainers: true },
    );
  if (name === 'logs name')
    return fromSessions(
      () => [],
      ({ output }) => output !== null,
    );
  if (name === 'keep --until') return [['workspace', "with the workspace's last session"]];
  if (/^broker \w+ (name|broker)/.test(name)) return brokerNames();
  if (name === 'keep target')
    return fromSessions(
      (session) => [...pids(session), ...callIds(session)],
      ({ state }) => state !== 'spared',
    );
  if (['env explain name', 'env refresh name', 'run --without'].includes(name))
    return Object.keys(process.env).map((key) => [key]);
  return [];
}
