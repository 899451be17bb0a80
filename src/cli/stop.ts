import type { Command } from 'commander';
import { stop } from '../sessions/client.js';
import { plural, say } from '../text/printable.js';
import { withProgress } from '../text/progress.js';
import { printJson } from './output.js';

export function registerStop(program: Command): void {
  program
    .command('stop')
    .description(
      'stop a tree, a session, a call or what is kept, with all that it runs: TERM, then KILL after the grace period',
    )
    .argument('<id>', "an id or a name from `berth ps`, or :PORT; a tree has its root session's id")
    .option('--json', 'print what was stopped as JSON')
    .action(async (id: string, { json }: { json?: boolean }) => {
      const result = await withProgress(`stopping ${id}`, stop(id));
      if (json) printJson(result);
      else say(`stopped ${result.id} (${plural(result.stopped.length, 'process', 'processes')}). See \`berth log\`.`);
    });
}
