import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { ask } from '../../base/protocol/connect.js';
import type { EnsureRequest } from '../../base/protocol/messages/broker-requests.js';
import type { BrokerInfo, Ensured, EnsureOptions, StoppedBroker } from '../../base/protocol/messages/brokers.js';
import { catching, DENIED, errorCode, MISSING } from '../../system/errors.js';
import { currentDirectory, workspaceOf } from '../../system/paths.js';
import { checkName, checkOptions, misuse } from './rules.js';

const STOPPING = { timeoutMs: 120_000 };
const RECONNECTIONS = 5;
/** A burst of callers on a loaded machine can keep the supervisor from starting for a while. */
const ANSWER_MS = 20_000;

function existingDirectory(path: string): string {
  if (!catching([...MISSING, ...DENIED, 'ELOOP', 'ENAMETOOLONG'], () => statSync(path).isDirectory()))
    misuse(`${path} is not a directory. Give one that exists.`);
  return resolve(path);
}

/** Finds the workspace's broker of that name, or starts it. Resolves once its socket accepts. */
export async function ensureBroker(options: EnsureOptions): Promise<Ensured> {
  checkOptions(options);
  const { name, version, idleMs, timeoutMs, shutdown, env = process.env } = options;
  const cwd = options.cwd === undefined ? currentDirectory() : existingDirectory(options.cwd);
  const request: EnsureRequest = {
    id: Math.random().toString(36).slice(2),
    since: Date.now(),
    name,
    workspace: workspaceOf(options.workspace === undefined ? cwd : existingDirectory(options.workspace)),
    cwd,
    command: [...options.command],
    // JSON drops the undefined ones.
    env: env as Record<string, string>,
    version,
    idleMs,
    timeoutMs,
    shutdown,
  };
  // Each state that the supervisor waits in has a deadline, so this ends.
  for (let lost = 0; ; ) {
    try {
      const ensured = await ask('broker.ensure', request, { timeoutMs: ANSWER_MS });
      if (ensured) return ensured;
    } catch (error) {
      if (errorCode(error) !== 'disconnected' || ++lost > RECONNECTIONS) throw error;
    }
  }
}

/** What `berth broker ls --json` prints: every broker of this user, oldest first. */
export function listBrokers(): Promise<BrokerInfo[]> {
  return ask('broker.list', {});
}

/** Stops a broker by its name or pid, whoever holds it, and resolves when nothing of it is left. */
export async function stopBroker(
  broker: string | number,
  { workspace = currentDirectory() }: { workspace?: string } = {},
): Promise<StoppedBroker[]> {
  if (typeof broker === 'number') return ask('broker.stop', { pid: broker }, STOPPING);
  checkName(broker);
  return ask('broker.stop', { name: broker, workspace: workspaceOf(workspace) }, STOPPING);
}

/** Stops every orphan that has no client. */
export function stopOrphans(): Promise<StoppedBroker[]> {
  return ask('broker.stop', { orphans: true }, STOPPING);
}
