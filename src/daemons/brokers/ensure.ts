import type { EnsureRequest } from '../../base/protocol/messages/broker-requests.js';
import type { Ensured } from '../../base/protocol/messages/brokers.js';
import { BerthError } from '../../system/errors.js';
import { probeSocket } from '../../system/local-sockets.js';
import { isAlive } from '../../system/processes.js';
import { isConfined } from '../confinement.js';
import type { Broker } from './broker.js';
import { backoffMs, failureError } from './failure.js';
import type { SessionView } from './holders.js';
import { hold, rememberCaller } from './leases.js';
import type { Pool } from './pool.js';
import { isRepeatOf, startBroker } from './start.js';

/** After this long the caller is told to ask again, so that it can tell a slow broker from a hung supervisor. */
const ANSWER_MS = 2000;
/** How long the place of a drained broker is held for the version that asked for it. */
const RESERVED_MS = 5000;

/** A request, with the pid of the process that made it. */
type CallerRequest = EnsureRequest & { caller: number };

function current(pool: Pool, request: EnsureRequest): Broker | undefined {
  const own = pool.named(request).filter(({ record }) => !record.adopted);
  return own.find(({ record }) => record.state !== 'down') ?? own[0];
}

function refuseOldVersion({ record }: Broker, { name, version }: EnsureRequest): void {
  if (version === undefined || !record.replaced.includes(version)) return;
  throw new BerthError(
    'version-conflict',
    `broker ${name} runs ${record.edition === null ? 'another version' : `version ${record.edition}`}, which replaced ${version}. Restart the sessions that use ${version}, or run \`berth broker stop ${name}\` to go back to it.`,
  );
}

/** The supervisor runs the command, so a sandboxed caller could use it to get out. */
function refuseSandboxed(pool: Pool, { name, workspace, caller }: CallerRequest): void {
  const settings = pool.options.settings(workspace);
  if (settings.brokers.start_from_sandbox || !isConfined(pool.engine.source, caller, settings)) return;
  throw new BerthError(
    'sandboxed',
    `broker ${name} would run outside the sandbox that this command is in. Start it from a hook, or set \`start_from_sandbox = true\` under [brokers] in the config.`,
  );
}

function startSuccessor(pool: Pool, request: CallerRequest, previous: Broker | undefined): Broker | undefined {
  if (previous) {
    const { record } = previous;
    const { failure, successor, changedAt } = record;
    const same = isRepeatOf(previous, request);
    if (failure?.refused && failure.at >= request.since && (same || record.starter === request.id))
      throw failureError(pool, record, 'start-failed');
    if (same && backoffMs(record, Date.now()) > 0) throw failureError(pool, record, 'backoff');
    if (successor !== null && successor !== request.version && Date.now() - changedAt < RESERVED_MS) return undefined;
  }
  refuseSandboxed(pool, request);
  return startBroker(pool, request, previous);
}

/** Whether a running broker will serve this caller. If not, it is on its way out. */
async function serves(pool: Pool, broker: Broker, request: CallerRequest): Promise<boolean> {
  const { record } = broker;
  if (request.version !== undefined && request.version !== record.edition) {
    refuseSandboxed(pool, request);
    record.successor = request.version;
    pool.apply(broker, 'outdated', { kind: 'new-version', version: request.version });
    return false;
  }
  const reach = await probeSocket(record.socket);
  if (!isAlive(record.process)) pool.requestCheck();
  else if (reach === 'closed') pool.apply(broker, 'outdated', { kind: 'stopped-listening' });
  else return record.state === 'running';
  return false;
}

/** Finds or starts the broker, and leases it to the caller's session. Nothing if it is not ready yet. */
export async function ensure(pool: Pool, request: CallerRequest): Promise<Ensured | undefined> {
  let session: SessionView | undefined;
  for (const deadline = performance.now() + ANSWER_MS; performance.now() < deadline; ) {
    let broker = current(pool, request);
    if (!broker || broker.record.state === 'down') broker = startSuccessor(pool, request, broker);
    const state = broker?.record.state;
    if (broker && (state === 'starting' || state === 'running')) {
      const { record } = broker;
      refuseOldVersion(broker, request);
      broker.activeAt = Date.now();
      record.abandoned = false;
      session ??= pool.sessions.of(request.caller);
      if (session) hold(pool, broker, session);
      else rememberCaller(broker, request.caller);
      if (state === 'running' && (await serves(pool, broker, request)))
        return { pid: record.process.pid, socket: record.socket, started: record.starter === request.id };
    }
    await pool.changed(deadline - performance.now());
    if (state === 'starting' && broker?.record.state === 'stopping') {
      const { name, reason } = broker.record;
      throw new BerthError('stopped', `broker ${name} was stopped as it started: ${reason}. Try again.`);
    }
  }
  return undefined;
}
