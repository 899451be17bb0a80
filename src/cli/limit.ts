import type { Command } from 'commander';
import { capsInBytes, formatMemoryLimit } from '../base/config/memory-limit.js';
import { ask } from '../base/protocol/connect.js';
import type { Caps } from '../base/protocol/messages/session-requests.js';
import { parseRunArguments, RUN_OPTIONS } from '../launch/arguments.js';
import { requireSession } from '../view/client.js';
import { print, printJson } from './output.js';

/** Commander names each option's value as the cap is named. */
export const CAP_FLAGS: readonly [keyof Caps, string][] = [
  ['callMemory', '--call-memory'],
  ['callTasks', '--call-tasks'],
  ['treeMemory', '--tree-memory'],
  ['treeTasks', '--tree-tasks'],
];

type Options = Partial<Record<keyof Caps, string>> & { json?: boolean };

export function registerLimit(program: Command): void {
  const command = program
    .command('limit')
    .description("show or change a running session's limits, from its next command on")
    .argument('[session]', "an id or a name from `berth ps` (default: this session, or else this workspace's)");
  for (const [, flag] of CAP_FLAGS) command.option(`${flag} <${RUN_OPTIONS[flag]?.value}>`, RUN_OPTIONS[flag]?.help);
  command.option('--json', 'print JSON').action(async (name: string | undefined, options: Options) => {
    const words = CAP_FLAGS.flatMap(([key, flag]) => (options[key] === undefined ? [] : `${flag}=${options[key]}`));
    // The values are read as `berth run` reads them, which needs some command to follow.
    const { flags } = parseRunArguments([...words, '--', 'true']);
    const listing = await ask('session.list', {});
    const own = listing.sessions.find(({ id }) => id === process.env.BERTH_SESSION);
    const { id } = requireSession(name ?? own?.id ?? '.', listing);
    const result = await ask('session.limit', { id, flags });
    if (options.json)
      return printJson({ ...result, limits: capsInBytes(result.limits), flags: capsInBytes(result.flags) });
    print(`Session ${id} (${result.agent})`);
    for (const [key, flag] of CAP_FLAGS) {
      const amount = key.endsWith('Memory') ? formatMemoryLimit(result.limits[key]) : String(result.limits[key]);
      print(`${flag.padEnd(15)}${amount.padEnd(11)}${key in result.flags ? 'set for this session' : ''}`.trimEnd());
    }
  });
}
