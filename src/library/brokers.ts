import { checkName } from '../brokers/rules.js';
import type { BrokerInfo, StoppedBroker } from '../brokers/types.js';
import { ask } from '../client/connect.js';
import { currentDirectory, workspaceOf } from '../platform/paths.js';

export { ensureBroker } from '../brokers/client.js';

const STOPPING = { timeoutMs: 120_000 };

/** What `berth broker ls --json` prints: every broker of this user, oldest first. */
export function listBrokers(): Promise<BrokerInfo[]> {
  return ask('broker.list');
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
