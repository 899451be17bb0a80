import { type Command, InvalidArgumentError } from 'commander';
import { type LogEntry, readLog } from '../base/log/events.js';
import { followLog } from '../base/log/follow.js';
import { workspacesNamed } from '../sessions/by-name.js';
import { BerthError } from '../system/errors.js';
import { berthPaths, currentDirectory } from '../system/paths.js';
import { logLine, placeOf, workspaceIn } from '../view/log-lines.js';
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

type Filter = (entry: LogEntry) => boolean;

/** An id means its session. A folder name or a path means all that happened in that workspace, in ended sessions too. */
function filterFor(word: string | undefined, readPast: () => LogEntry[]): Filter {
  if (word === undefined) return (): boolean => true;
  const past = readPast();
  const isOfSession: Filter = ({ session }) => session === word;
  if (past.some(isOfSession)) return isOfSession;
  const directory = currentDirectory();
  const logged = past.flatMap((entry) => workspaceIn(entry) ?? []);
  const found = workspacesNamed(word, logged, directory);
  if (found.length > 1) {
    throw new BerthError('ambiguous', `${word} could mean ${found.join(' or ')}. Give the path instead.`);
  }
  // With --follow, the first entry of a session or a workspace may be still to come.
  const isMeant = (workspace: string): boolean =>
    (found.length > 0 ? found : workspacesNamed(word, [workspace], directory)).includes(workspace);
  return (entry): boolean => {
    const workspace = workspaceIn(entry);
    return isOfSession(entry) || (workspace !== undefined && isMeant(workspace));
  };
}

function showLog({ follow, json, lines, session, calls }: Options): void {
  const { state } = berthPaths();
  const streams = calls ? (['events', 'calls'] as const) : (['events'] as const);
  const wanted = filterFor(session, () => streams.flatMap((stream) => readLog(state, stream)));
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
  const entries = streams
    .flatMap((stream) => (lines > 0 ? readLog(state, stream).filter(wanted).slice(-lines) : []))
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
