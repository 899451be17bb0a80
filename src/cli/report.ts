import type { Command } from 'commander';
import { withProgress } from '../base/text/progress.js';
import { painter } from '../view/format.js';
import { readReport } from '../view/report.js';
import { duration } from './options.js';
import { print, printJson } from './output.js';

async function showReport(
  session: string | undefined,
  { since, json }: { since?: number; json?: boolean },
): Promise<void> {
  const report = await withProgress('waiting for the supervisor', readReport({ session, since }));
  if (json) return printJson(report);
  // Measuring text takes Unicode tables that are slow to load.
  const { reportLines } = await import('../view/report-lines.js');
  print(reportLines(report, process.stdout.columns || Number.POSITIVE_INFINITY, painter()).join('\n'));
}

export function registerReport(program: Command): void {
  program
    .command('report')
    .description('list ended and running sessions, with what each used and what Berth did')
    .argument('[session]', "an id, a name, a workspace's folder name, or `.` for this workspace")
    .option('--since <duration>', 'how far back to look (default: 1d, or with a session all that is stored)', duration)
    .option('--json', 'print JSON')
    .action(showReport);
}
