import { spawn } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { BerthError, errorCode, errorMessage } from '../../system/errors.js';
import { dial } from '../../system/local-sockets.js';
import { assertOwnDirectory, berthPaths, type Paths } from '../../system/paths.js';
import { isSandboxed } from '../../system/processes.js';
import { Connection, DEFAULT_TIMEOUT_MS } from './connection.js';
import { helperArguments, helperOptions, reportSilence } from './helper-process.js';
import type { OperationName, Params, Result } from './operations.js';
import { olderSupervisor } from './supervisor-record.js';

export interface AskOptions {
  paths?: Paths;
  /** For starting the supervisor, and again for its answer. */
  timeoutMs?: number;
}

const RESPAWN_MS = 500;
/** A hook gives up sooner than this, and on a loaded machine that says nothing about the supervisor. */
const TELLING_SILENCE_MS = 5000;

/** Nothing if no supervisor is running. Starts nothing. */
export async function connectIfRunning(paths: Paths = berthPaths()): Promise<Connection | undefined> {
  assertOwnDirectory(paths.sockets);
  try {
    return new Connection(await dial(paths.socket));
  } catch (error) {
    const code = errorCode(error) ?? errorMessage(error);
    if (['ENOENT', 'ENOTDIR', 'ECONNREFUSED', 'ECONNRESET', 'EAGAIN'].includes(code)) return undefined;
    throw new BerthError('unreachable', `can't reach ${paths.socket} (${code}). Run this outside any sandbox.`);
  }
}

interface Candidate {
  /** Set once it has exited: empty if it lost the race for the lock, else why it failed. */
  outcome?: string;
  forget(): void;
}

function spawnSupervisor(paths: Paths): Candidate {
  const child = spawn(process.execPath, helperArguments('supervisor.cjs'), {
    ...helperOptions(paths),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let complaint = '';
  const candidate: Candidate = { forget: (): void => void child.stderr?.destroy() };
  child.unref();
  child.stderr?.on('data', (text: Buffer) => {
    complaint += text;
  });
  child.on('error', (error) => {
    candidate.outcome = error.message;
  });
  child.on('close', (status) => {
    candidate.outcome ??= status ? (/^berth: (.*)/m.exec(complaint)?.[1] ?? `it exited with ${status}`) : '';
  });
  return candidate;
}

/**
 * Asks a supervisor of an earlier release to exit, and hangs up. It is built to end at any point, and the next one takes
 * over its sessions. A newer one is never asked, so two installed releases can't restart each other in a loop.
 */
async function retire(connection: Connection, pid: number, timeoutMs: number): Promise<void> {
  try {
    // The successor would inherit the caller's confinement.
    if (process.env.BERTH_SIGNAL_SCOPE || isSandboxed(process.pid, pid)) {
      const next = 'Run `berth ps` in a terminal, which replaces it.';
      throw new BerthError(
        'unavailable',
        `the supervisor is of an earlier release, and this call is confined. ${next}`,
      );
    }
    await connection.request('daemon.stop', {}, timeoutMs);
  } catch (error) {
    if (errorCode(error) !== 'disconnected') throw error;
  } finally {
    connection.close();
  }
}

/**
 * Starts the supervisor if none runs, or an older one. Racing callers each start one, and all but the lock's winner
 * exit.
 */
export async function connect({
  paths = berthPaths(),
  timeoutMs = DEFAULT_TIMEOUT_MS,
}: AskOptions = {}): Promise<Connection> {
  const deadline = Date.now() + timeoutMs;
  let candidate: Candidate | undefined;
  let spawnedAt = 0;
  try {
    for (; Date.now() < deadline; await pause(10)) {
      const connection = await connectIfRunning(paths);
      if (connection) {
        const older = olderSupervisor(paths);
        if (!older) return connection;
        await retire(connection, older.pid, deadline - Date.now());
        continue;
      }
      if (candidate?.outcome) throw unavailable(candidate.outcome);
      // A supervisor would inherit the scope, and could then stop nothing outside this call.
      if (process.env.BERTH_SIGNAL_SCOPE) continue;
      // The lock's holder may have been on its way out.
      if (!candidate || (candidate.outcome === '' && Date.now() - spawnedAt > RESPAWN_MS)) {
        candidate = spawnSupervisor(paths);
        spawnedAt = Date.now();
      }
    }
    throw unavailable(
      process.env.BERTH_SIGNAL_SCOPE ? 'a call at the strict level may not start one' : 'it was not ready in time',
    );
  } finally {
    candidate?.forget();
  }
}

function unavailable(reason: string): BerthError {
  return new BerthError(
    'unavailable',
    `the supervisor did not start: ${reason.replace(/\.$/, '')}. Run \`berth doctor\`.`,
  );
}

/**
 * Runs `work` on a connection and closes that. It tries again if the supervisor left meanwhile. A supervisor that stays
 * silent is examined in the background.
 */
export async function consult<Outcome>(
  work: (connection: Connection) => Promise<Outcome>,
  { paths = berthPaths(), timeoutMs = DEFAULT_TIMEOUT_MS }: AskOptions = {},
): Promise<Outcome> {
  for (let tries = 1; ; tries++) {
    try {
      const connection = await connect({ paths, timeoutMs });
      return await work(connection).finally(() => connection.close());
    } catch (error) {
      // One that hung while starting has the lock and no socket, so to a client it is unavailable.
      const isSilent = ['timeout', 'unavailable'].includes(errorCode(error) ?? '');
      if (isSilent && timeoutMs >= TELLING_SILENCE_MS) reportSilence(paths);
      // A supervisor that is dying still accepts for a moment.
      if (errorCode(error) !== 'disconnected' || tries === 4) throw error;
    }
    await pause(50 * tries);
  }
}

/** One request to the supervisor, which is started if need be. */
export function ask<Name extends OperationName>(
  op: Name,
  params: Params<Name>,
  options: AskOptions = {},
): Promise<Result<Name>> {
  return consult((connection) => connection.request(op, params, options.timeoutMs), options);
}

/** Starts no supervisor. There is no answer if none runs, or if it fails or takes too long. */
export async function askIfRunning<Name extends OperationName>(
  op: Name,
  params: Params<Name>,
  timeoutMs: number,
): Promise<Result<Name> | undefined> {
  const connection = await connectIfRunning().catch(() => undefined);
  return connection
    ?.request(op, params, timeoutMs)
    .catch(() => undefined)
    .finally(() => connection.close());
}
