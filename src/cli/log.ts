import { type Command, InvalidArgumentError } from 'commander';
import { type LogEntry, readLog } from '../log/events.js';
import { followLog } from '../log/follow.js';
import { berthPaths } from '../platform/paths.js';
import { printable } from '../text/printable.js';
import { print, printJson } from './output.js';

interface Options {
  follow?: boolean;
  json?: boolean;
  lines: number;
  session?: string;
  calls: boolean;
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number');
  return Number(text);
}

function format({ time, session = '-', message }: LogEntry): string {
  const moment = new Date(time);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  const when = Number.isNaN(local.getTime()) ? time : local.toISOString().slice(0, 19).replace('T', ' ');
  return printable(`${when}  ${String(session).padEnd(7)}  ${message}`);
}

function showLog({ follow, json, lines, session, calls }: Options): void {
  const { state } = berthPaths();
  const streams = calls ? (['events', 'calls'] as const) : (['events'] as const);
  const wanted = (entry: LogEntry): boolean => session === undefined || entry.session === session;
  const show = (entry: LogEntry): void => (json ? printJson(entry) : print(format(entry)));
  if (follow) for (const stream of streams) followLog(state, stream, (entry) => wanted(entry) && show(entry));
  const entries = streams
    .flatMap((stream) => (lines > 0 ? readLog(state, stream).filter(wanted).slice(-lines) : []))
    .sort((a, b) => a.time.localeCompare(b.time));
  if (json && !follow) printJson(entries);
  else for (const entry of entries) show(entry);
}

export function registerLog(program: Command): void {
  program
    .command('log')
    .description('show what was stopped, spared, capped or repaired, and what each call used')
    .option('-f, --follow', 'go on printing new entries')
    .option('-n, --lines <count>', 'how many events, and how many calls', wholeNumber, 200)
    .option('--session <id>', 'only this session')
    .option('--no-calls', 'leave out the account of each call')
    .option('--json', 'print a JSON array, or with --follow one object a line')
    .action(showLog);
}
