import { LOG_LIMIT, readEnd, readRange, sizeOf } from '../base/log/output-files.js';
import { printable } from '../system/printable.js';
import { print, printJson } from './output.js';

export interface LogOptions {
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
export function showOutput(log: string, options: LogOptions): void {
  const size = sizeOf(log);
  const newer = readRange(log, Math.max(0, size - LOG_LIMIT), Math.min(size, LOG_LIMIT));
  const all = [readEnd(`${log}.1`, LOG_LIMIT), newer].flatMap(linesOf);
  const lines = all.slice(Math.max(0, all.length - options.lines));
  const show = (line: string): void =>
    options.json ? printJson(line) : print(line.split('\t').map(printable).join('\t'));
  if (options.json && !options.follow) printJson(lines);
  else for (const line of lines) show(line);
  if (options.follow) follow(log, size, show);
}
