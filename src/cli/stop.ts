import type { Command } from 'commander';
import { ask } from '../client/connect.js';
import { plural, say } from '../text/printable.js';
import { withProgress } from '../text/progress.js';
import { printJson } from './output.js';

/** Longer than any grace period that a person would sit through. */
const TIMEOUT_MS = 120_000;

export function registerStop(program: Command): void {
  program
    .command('stop')
    .description('stop a tree, a session or a call: TERM, then KILL after the grace period')
    .argument('<id>', "from `berth ps`; a tree has its root session's id")
    .option('--json', 'print what was stopped as JSON')
    .action(async (id: string, { json }: { json?: boolean }) => {
      const stopping = ask('session.stop', { id }, { timeoutMs: TIMEOUT_MS });
      const result = await withProgress(`stopping ${id}`, stopping);
      if (json) printJson(result);
      else say(`stopped ${result.id} (${plural(result.stopped.length, 'process', 'processes')}). See \`berth log\`.`);
    });
}
