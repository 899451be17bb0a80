import { parseClientCommand } from './container-command.js';
import { namesOf } from './spare.js';
import type { ProcessInfo } from './table.js';

const CLIENT = /^(docker|podman)(-compose)?$/;

function subcommandOf(client: ProcessInfo): string | undefined {
  const tool = namesOf(client).find((name) => CLIENT.test(name));
  // An interpreter comes before a client that is a script.
  const at = client.argv.findIndex((word) => !!tool && word.endsWith(tool));
  return tool && parseClientCommand(tool, client.argv.slice(Math.max(at, 0) + 1))?.subcommand;
}

/** Whether this is a `run` whose container Berth will stop through its engine, once the client has gone. */
export function runsLabelledContainer(client: ProcessInfo): boolean {
  return client.argv.includes('--label=berth.command=run') && subcommandOf(client) === 'run';
}

/**
 * Whether TERM would make this client stop containers that are not its to stop. `compose up` stops its whole project,
 * with what the user had up before. `run` and `attach` pass TERM on, whichever signal their container asks for.
 */
export function stopsContainersOnTerm(client: ProcessInfo): boolean {
  return runsLabelledContainer(client) || ['attach', 'start', 'up', 'watch'].includes(subcommandOf(client) ?? '');
}
