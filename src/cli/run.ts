import type { Command } from 'commander';
import { RUN_OPTIONS } from '../launch/arguments.js';

/** Only the help. A launch never loads commander: src/bin/berth.ts sends it straight to src/bin/run.ts. */
export function registerRun(program: Command): void {
  const command = program
    .command('run')
    .description('run an agent, or any command, as a supervised session')
    .usage('[options] [--] CMD...')
    .argument('<command...>')
    .action(() => command.help({ error: true }));
  for (const [flag, { value, help }] of Object.entries(RUN_OPTIONS))
    command.option(value ? `${flag} <${value}>` : flag, help);
}
