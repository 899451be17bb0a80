import type { Command } from 'commander';
import { LOG_LIMIT, readEnd, readRange, sizeOf } from '../base/log/output-files.js';
import { findOutput } from '../daemons/kept/output.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { wholeNumber } from './options.js';
import { printJson, printLines } from './output.js';

interface LogOptions {
  follow?: boolean;
  json?: boolean;
  lines: number;
  workspace?: string;
}

const POLL_MS = 200;

function linesOf(bytes: Buffer): string[] {
  const lines = bytes.toString().split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

function follow(log: string, from: number, show: (line: string) => void): void {
  let offset = from;
  setInterval(() => {
    const size = sizeOf(log);
    if (size < offset) offset = 0;
    const bytes = readRange(log, offset, Math.min(size - offset, LOG_LIMIT));
    const whole = bytes.length === LOG_LIMIT ? bytes : bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    offset += whole.length;
    for (const line of linesOf(whole)) show(line);
  }, POLL_MS);
}

/** Prints the last lines of a bounded output file, and goes on printing if asked to. */
function showOutput(log: string, options: LogOptions): void {
  const size = sizeOf(log);
  const newer = readRange(log, Math.max(0, size - LOG_LIMIT), Math.min(size, LOG_LIMIT));
  const all = [readEnd(`${log}.1`, LOG_LIMIT), newer].flatMap(linesOf);
  const lines = all.slice(Math.max(0, all.length - options.lines));
  const show = (line: string): void => (options.json ? printJson(line) : printLines([line]));
  if (options.json && !options.follow) printJson(lines);
  else for (const line of lines) show(line);
  if (options.follow) follow(log, size, show);
}

/** Makes a command show the output file that `find` gives for its one argument. */
export function showsOutput(
  command: Command,
  find: (name: string, workspace: string) => string | Promise<string>,
): void {
  command
    .option('-f, --follow', 'go on printing new lines')
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 200)
    .option('--workspace <directory>', 'a directory in the workspace to look in (default: the current one)')
    .option('--json', 'print a JSON array of lines, or with --follow one string a line')
    .action(async (name: string, options: LogOptions) =>
      showOutput(await find(name, workspaceOf(options.workspace ?? currentDirectory())), options),
    );
}

export function registerLogs(program: Command): void {
  const command = program
    .command('logs')
    .description('show the output of a command that `berth keep` started')
    .argument('<name>', 'from `berth ps`');
  showsOutput(command, (name, workspace) => findOutput(berthPaths().state, { name, workspace }));
}
