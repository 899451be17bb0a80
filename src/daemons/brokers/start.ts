import { closeSync } from 'node:fs';
import { storedCommand } from '../../base/log/commands/stored.js';
import { isHarmlessMessage } from '../../base/log/commands/vocabulary.js';
import { openLog } from '../../base/log/output-files.js';
import type { EnsureRequest } from '../../base/protocol/messages/broker-requests.js';
import { BerthError, errorCode } from '../../system/errors.js';
import { type Gated, startGated } from '../../system/gate.js';
import { shortHash } from '../../system/hash.js';
import { removeSocket, socketAddress } from '../../system/local-sockets.js';
import { identityOf } from '../../system/processes.js';
import { type Broker, type BrokerName, keyOf, logPath, titleOf } from './broker.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';

const VERSIONS_REMEMBERED = 16;

/** The same for every run, so that an address that a plugin has handed out stays good. */
export function addressOf({ paths }: Pool, broker: BrokerName): string {
  return socketAddress(paths.sockets, `b-${keyOf(broker)}`);
}

function hashCommand({ command }: EnsureRequest): string {
  return shortHash(JSON.stringify(command));
}

function storedCommandOf({ command, env, cwd }: EnsureRequest): string {
  return storedCommand({ argv: command, env, cwd });
}

/** A command may differ in words that no record holds, and a caller who has corrected one must not wait out the back-off. */
export function isRepeatOf({ record, commandHash }: Broker, request: EnsureRequest): boolean {
  if (commandHash !== undefined && commandHash !== hashCommand(request)) return false;
  return record.command === storedCommandOf(request) && record.edition === (request.version ?? null);
}

export function newRecord(
  pool: Pool,
  essentials: Pick<BrokerRecord, 'name' | 'workspace' | 'process' | 'socket' | 'command'>,
): BrokerRecord {
  const { source, clock } = pool.engine;
  const { brokers, cleanup } = pool.options.settings(essentials.workspace);
  const { memory, tasks, idle: idleMs, start_timeout: startMs, drain: drainMs } = brokers;
  return {
    version: 1,
    realm: source.realm(),
    mark: pool.unusedMark(),
    ...essentials,
    adopted: false,
    process: identityOf(essentials.process),
    since: essentials.process.start,
    startedAt: source.startedAt(essentials.process.start),
    state: 'starting',
    changedAt: clock.now(),
    reason: '',
    terms: { memory, tasks, idleMs, startMs, drainMs, graceMs: cleanup.grace },
    grouped: false,
    shutdown: null,
    starter: '',
    holders: [],
    abandoned: false,
    edition: null,
    replaced: [],
    successor: null,
    failures: 0,
    failure: null,
    relay: null,
  };
}

function inherit(record: BrokerRecord, { holders, failure, failures, replaced, edition }: BrokerRecord): void {
  const versions = new Set(edition === null ? replaced : [...replaced, edition]);
  record.replaced = [...versions].filter((version) => version !== record.edition).slice(-VERSIONS_REMEMBERED);
  record.holders = holders;
  record.failures = failure ? failures : 0;
}

/** Closes `log`. On Windows a command that can't run is refused here; elsewhere the gate's shell says so in the log. */
function makeProcess({ name, command, cwd }: EnsureRequest, env: Record<string, string>, log?: number): Gated {
  let problem = `no process could be made in ${cwd}. Check that the directory exists.`;
  try {
    const gated = startGated(command, { cwd, env, output: log ?? 'ignore' });
    if (gated) return gated;
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'was not found' : `can't be run (${errorCode(error)})`;
    problem = `${command[0]} ${cause}. Check the command, its arguments and PATH.`;
  } finally {
    if (log !== undefined) closeSync(log);
  }
  throw new BerthError('start-failed', `broker ${name} did not start: ${problem}`);
}

/** Runs the caller's command as the successor of `previous`, which is down. */
export function startBroker(pool: Pool, request: EnsureRequest, previous: Broker | undefined): Broker {
  const { name, workspace, shutdown = null } = request;
  const socket = addressOf(pool, request);
  const own = { BERTH_BROKER_SOCKET: socket, BERTH_BROKER_NAME: name, BERTH_BROKER_WORKSPACE: workspace };
  const env = { ...pool.sessions.untie(request.env), ...own };
  removeSocket(socket);
  const log = openLog(logPath(pool.paths.state, request));
  const gated = makeProcess(request, env, log);

  const record = newRecord(pool, {
    name,
    workspace,
    socket,
    process: gated.process,
    command: storedCommandOf(request),
  });
  record.edition = request.version ?? null;
  record.starter = request.id;
  record.terms.idleMs = request.idleMs ?? record.terms.idleMs;
  record.terms.startMs = request.timeoutMs ?? record.terms.startMs;
  if (shutdown !== null && isHarmlessMessage(shutdown)) record.shutdown = shutdown;
  if (previous) inherit(record, previous.record);
  const exit: Broker['exit'] = {};
  const broker = Object.assign(pool.add(record), { shutdown, exit, commandHash: hashCommand(request) });
  record.grouped = pool.confine(broker, [gated.process]);
  pool.save(broker);
  if (previous) pool.remove(previous);
  void gated.ended.then((status) => {
    exit.status = status;
    pool.requestCheck();
  });
  gated.open();
  const message = `started ${titleOf(record)} (pid ${record.process.pid}): ${record.command}`;
  pool.log(record, { event: 'broker-started', command: record.command, message });
  return broker;
}
