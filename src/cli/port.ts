import type { Command } from 'commander';
import { ask } from '../base/protocol/connect.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';
import { print, printJson } from './output.js';

export function registerPort(program: Command): void {
  program
    .command('port')
    .description("print the first of this work tree's ten ports, which sessions and kept commands get as BERTH_PORT")
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const workspace = workspaceOf(currentDirectory());
      const port = await ask('kept.port', { workspace, chosen: process.env.BERTH_PORT });
      if (json) printJson({ workspace, port });
      else print(String(port));
    });
}
