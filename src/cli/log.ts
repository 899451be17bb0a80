import type { Command } from 'commander';
import { type LogEntry, readLog } from '../base/log/events.js';
import { followLog } from '../base/log/follow.js';
import { berthPaths } from '../system/paths.js';
import { logLine, placeOf } from '../view/log-lines.js';
import { sessionFilter } from '../view/session-filter.js';
import { wholeNumber } from './options.js';
import { print, printJson } from './output.js';

interface Options {
  follow?: boolean;
  json?: boolean;
  lines: number;
  session?: string;
  calls: boolean;
}

function showLog({ follow, json, lines, session, calls }: Options): void {
  const { state } = berthPaths();
  const streams = calls ? (['events', 'calls'] as const) : (['events'] as const);
  const past = streams.map((stream) => readLog(state, stream));
  const wanted = sessionFilter(session, past.flat());
  let placeWidth = 0;
  const widenFor = (entry: LogEntry): void => {
    placeWidth = Math.max(placeWidth, placeOf(entry)?.length ?? 0);
  };
  const show = (entry: LogEntry): void => {
    widenFor(entry);
    if (json) printJson(entry);
    else print(logLine(entry, placeWidth));
  };
  if (follow) for (const stream of streams) followLog(state, stream, (entry) => wanted(entry) && show(entry));
  const entries = past
    .flatMap((stream) => (lines > 0 ? stream.filter(wanted).slice(-lines) : []))
    .sort((a, b) => a.time.localeCompare(b.time));
  for (const entry of entries) widenFor(entry);
  if (json && !follow) printJson(entries);
  else for (const entry of entries) show(entry);
}

export function registerLog(program: Command): void {
  program
    .command('log')
    .description('show what was stopped, spared, capped or repaired, and what each call used')
    .option('-f, --follow', 'go on printing new entries')
    .option('-n, --lines <count>', 'how many events, and how many calls', wholeNumber, 200)
    .option('--session <id>', 'only this session, or the workspace with this folder name or path, such as `.`')
    .option('--no-calls', 'leave out the account of each call')
    .option('--json', 'print a JSON array, or with --follow one object a line')
    .action(showLog);
}
