import type { Command } from 'commander';
import type { Stopped } from '../base/protocol/messages/kept.js';
import type { Overview } from '../base/protocol/messages/listing.js';
import { withProgress } from '../base/text/progress.js';
import { stopBroker } from '../daemons/brokers/client.js';
import { say, shellQuote } from '../system/printable.js';
import { stop, stopKept } from '../view/client.js';
import { shortPath } from '../view/format.js';
import { readListing } from '../view/listing.js';
import { inWorkspace, requireWorkspace } from '../view/workspaces.js';
import { printJson } from './output.js';
import { outermost, settle, tell } from './stop-results.js';

/** A name could mean a namesake elsewhere once its workspace has been removed, so each is stopped by pid or id. */
function stopServices({ kept, containers = [], brokers }: Overview): Promise<Stopped>[] {
  const stopOneBroker = async (name: string, pid: number): Promise<Stopped> => {
    await stopBroker(pid);
    return { id: `broker ${name}`, stopped: [{ pid, name }] };
  };
  return [
    ...kept.filter(({ state }) => state !== 'spared').map(stopKept),
    ...containers.map(({ id }) => stop(id)),
    ...brokers.flatMap(({ name, pid }) => (pid === null ? [] : stopOneBroker(name, pid))),
  ];
}

/** Agents go first, or they could start things again. The session that this command runs in goes last. */
export async function down(word: string, { json }: { json?: boolean }): Promise<void> {
  const whole = await withProgress('waiting for the supervisor', readListing());
  const workspace = requireWorkspace(word, whole);
  const { own, others } = outermost(inWorkspace(whole, workspace).sessions, whole);
  const results = await settle(others.map((id) => stop(id)));
  const left = inWorkspace(await readListing(), workspace);
  results.push(...(await settle(stopServices(left))));
  if (json) printJson(results);
  else {
    for (const result of results) tell(result);
    if (results.length + own.length === 0 && !process.exitCode) say(`nothing was running for ${shortPath(workspace)}.`);
    for (const { name } of left.kept.filter(({ state }) => state === 'spared'))
      say(`${name} stays, since it may serve others. Stop it with \`berth stop ${shellQuote(name)}\`.`);
  }
  await settle(own.map((id) => stop(id)));
}

export function registerDown(program: Command): void {
  program
    .command('down')
    .description("stop a workspace's sessions, what it keeps, its containers and its brokers")
    .argument('[workspace]', "its folder's name or a path, even if it has been removed", '.')
    .option('--json', 'print what was stopped as JSON')
    .action(down);
}
