// Stops the servers that sessions have started, and leaves their agents.

import type { Stopped } from '../base/protocol/messages/kept.js';
import type { ListedCall, ListedSession, Overview } from '../base/protocol/messages/listing.js';
import { listedPids } from '../system/processes.js';
import { known } from '../system/reading.js';
import { listeningPorts } from '../system/sockets.js';
import { stop } from './client.js';

/**
 * A stop by port spares other jobs that the call left. But somebody else can listen on the same port at another address,
 * and then only the call's id is sure to mean this server.
 */
async function stopServersOf(call: ListedCall): Promise<Stopped[]> {
  const results: Stopped[] = [];
  for (const port of call.ports) {
    const listeners = [...(known(listeningPorts(listedPids(), port))?.byPid.keys() ?? [])];
    const own = listeners.filter((pid) => call.processes.some((one) => one.pid === pid));
    // The server may have gone with an earlier one of its ports.
    if (own.length > 0) results.push(await stop(own.length === listeners.length ? `:${port}` : call.id));
  }
  return results;
}

/**
 * Starts one stop for each call that listens on a TCP port, and for each container that publishes one. What is kept
 * stays, and so does what no call started: an agent would lose its MCP servers.
 */
export function stopServers(listing: Overview, sessions: readonly ListedSession[]): Promise<Stopped[]>[] {
  const containers = (listing.containers ?? []).filter(
    ({ session, ports }) => ports.length > 0 && sessions.some(({ id }) => id === session),
  );
  return [
    ...sessions.flatMap(({ calls }) => calls.map(stopServersOf)),
    ...containers.map(async ({ id }) => [await stop(id)]),
  ];
}
