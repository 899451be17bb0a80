import type { Command } from 'commander';
import { findOutput } from '../daemons/kept/output.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { wholeNumber } from './options.js';
import { type LogOptions, showOutput } from './show-output.js';

export function registerLogs(program: Command): void {
  program
    .command('logs')
    .description('show the output of a command that `berth keep` started')
    .argument('<name>', 'from `berth ps`')
    .option('-f, --follow', 'go on printing new lines')
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 200)
    .option('--workspace <directory>', 'where to look for the name first (default: the current directory)')
    .option('--json', 'print a JSON array of lines, or with --follow one string a line')
    .action((name: string, options: LogOptions) => {
      const workspace = workspaceOf(options.workspace ?? currentDirectory());
      showOutput(findOutput(berthPaths().state, { name, workspace }), options);
    });
}
