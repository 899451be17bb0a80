import { statSync } from 'node:fs';
import { LOG_LIMIT, logPath, readEnd, readRange } from '../brokers/output.js';
import { checkName } from '../brokers/rules.js';
import { listBrokers } from '../library/brokers.js';
import { berthPaths, currentDirectory, workspaceOf } from '../platform/paths.js';
import { attempt, BerthError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { print, printJson } from './output.js';

export interface LogOptions {
  follow?: boolean;
  json?: boolean;
  lines: number;
  workspace?: string;
}

const POLL_MS = 200;

async function findLog(target: string | number, directory: string): Promise<string> {
  const workspace = workspaceOf(directory);
  if (typeof target === 'string') {
    checkName(target);
    // Straight from the disk, so that it works with the supervisor hung.
    const own = logPath(berthPaths().state, { name: target, workspace });
    if (attempt(() => statSync(own))) return own;
  }
  const found = (await listBrokers()).find(
    (broker) => broker.pid === target || (broker.name === target && broker.workspace === workspace),
  );
  if (found?.log) return found.log;
  const which = typeof target === 'number' ? `with pid ${target}` : `${target} in ${workspace}`;
  throw new BerthError('not-found', `there is no log of a broker ${which}. Find the broker with \`berth broker ls\`.`);
}

function linesOf(bytes: Buffer): string[] {
  const lines = bytes.toString().split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

function follow(log: string, from: number, show: (line: string) => void): void {
  let offset = from;
  setInterval(() => {
    const size = attempt(() => statSync(log).size) ?? 0;
    if (size < offset) offset = 0;
    const bytes = readRange(log, offset, Math.min(size - offset, LOG_LIMIT));
    const whole = bytes.length === LOG_LIMIT ? bytes : bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    offset += whole.length;
    for (const line of linesOf(whole)) show(line);
  }, POLL_MS);
}

export async function showBrokerLog(target: string | number, options: LogOptions): Promise<void> {
  const log = await findLog(target, options.workspace ?? currentDirectory());
  const size = attempt(() => statSync(log).size) ?? 0;
  const newer = readRange(log, Math.max(0, size - LOG_LIMIT), Math.min(size, LOG_LIMIT));
  const all = [readEnd(`${log}.1`, LOG_LIMIT), newer].flatMap(linesOf);
  const lines = all.slice(Math.max(0, all.length - options.lines));
  const show = (line: string): void =>
    options.json ? printJson(line) : print(line.split('\t').map(printable).join('\t'));
  if (options.json && !options.follow) printJson(lines);
  else for (const line of lines) show(line);
  if (options.follow) follow(log, size, show);
}
