import type { Command } from 'commander';
import { ask } from '../client/connect.js';
import type { Listing } from '../sessions/listing-types.js';
import { printable } from '../text/printable.js';
import { formatDuration, formatSize } from '../text/units.js';
import { print, printJson } from './output.js';

export function registerPs(program: Command): void {
  program
    .command('ps')
    .description('list trees, sessions, calls and processes')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const listing = await ask<Listing>('session.list');
      if (json) return printJson(listing);
      for (const session of listing.sessions) {
        print(
          printable(
            `${session.id}  ${session.agent}  pid ${session.pid}  ${formatSize(session.memory)}  ${session.command}`,
          ),
        );
        for (const call of session.calls) {
          print(printable(`  ${call.id}  ${call.state}  ${formatDuration(call.durationMs)}  ${call.command ?? ''}`));
        }
      }
    });
}
