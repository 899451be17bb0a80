import type { Command } from 'commander';
import { byTime, type LogEntry, readLog, type Stream } from '../base/log/events.js';
import { followLog } from '../base/log/follow.js';
import { mergeStops } from '../reports/actions.js';
import { berthPaths } from '../system/paths.js';
import { ageOf } from '../view/format.js';
import { logLine, placeOf } from '../view/log-lines.js';
import { sessionFilter } from '../view/session-filter.js';
import { duration, wholeNumber } from './options.js';
import { print, printJson } from './output.js';

const DEFAULT_LINES = 200;

interface Options {
  follow?: boolean;
  json?: boolean;
  lines?: number;
  since?: number;
  session?: string;
  calls: boolean;
}

async function showLog({ follow, json, lines, since, session, calls }: Options): Promise<void> {
  const { state } = berthPaths();
  const streams: Stream[] = calls ? ['events', 'alerts', 'calls'] : ['events', 'alerts'];
  const past = streams.map((stream) => readLog(state, stream));
  const coming = follow ? followLog(state, streams) : [];
  const isWanted = sessionFilter(session, past.flat());
  const isRecent = ({ time }: LogEntry): boolean => since === undefined || ageOf(time) <= since;
  const count = lines ?? (since === undefined ? DEFAULT_LINES : Number.POSITIVE_INFINITY);
  // Programs get an entry for each process.
  const select = (entries: LogEntry[]): LogEntry[] => (json ? entries : mergeStops(entries)).filter(isWanted);

  let placeWidth = 0;
  const show = (entries: LogEntry[]): void => {
    for (const entry of entries) placeWidth = Math.max(placeWidth, placeOf(entry)?.length ?? 0);
    for (const entry of entries) {
      if (json) printJson(entry);
      else print(logLine(entry, placeWidth));
    }
  };
  const latest = past.flatMap((entries) => (count > 0 ? select(entries.filter(isRecent)).slice(-count) : []));
  if (json && !follow) printJson(latest.sort(byTime));
  else show(latest.sort(byTime));
  for await (const batch of coming) show(select(batch));
}

export function registerLog(program: Command): void {
  program
    .command('log')
    .description('show what was stopped, spared, capped or repaired, and what each call used')
    .option('-f, --follow', 'go on printing new entries')
    .option(
      '-n, --lines <count>',
      `how many events, alerts and calls, each (default: ${DEFAULT_LINES}, or all with --since)`,
      wholeNumber,
    )
    .option('--since <duration>', 'only what is this recent, such as 8h', duration)
    .option('--session <id>', 'only this session, or the workspace with this folder name or path, such as `.`')
    .option('--no-calls', 'leave out the account of each call')
    .option('--json', 'print a JSON array, or with --follow one object a line')
    .action(showLog);
}
