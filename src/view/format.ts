import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

export type Tone = 'plain' | 'strong' | 'faint' | 'good' | 'warning' | 'urgent' | 'bad' | 'accent' | 'selected';
export type Paint = (tone: Tone, text: string) => string;

const CODES: Record<Tone, string> = {
  plain: '',
  strong: '1',
  faint: '2',
  good: '32',
  warning: '33',
  urgent: '1;35',
  bad: '31',
  accent: '36',
  selected: '7',
};

/** Leaves text as it is unless it goes to a terminal whose user wants colour. */
export function painter(): Paint {
  const coloured = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return (tone, text): string => (coloured && CODES[tone] && text ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text);
}

/** At most five characters, in the form that the flags and the config take. */
export function shortSize(bytes: number): string {
  const power = Math.min(4, Math.max(1, Math.floor(Math.log2(bytes || 1) / 10)));
  const amount = bytes / 1024 ** power;
  return `${power > 2 && amount < 9.95 ? amount.toFixed(1) : Math.round(amount)}${' KMGT'[power]}`;
}

export function shortPath(path: string): string {
  const home = homedir();
  return home !== sep && `${path}${sep}`.startsWith(`${home}${sep}`) ? `~${path.slice(home.length)}` : path;
}

/** Writes the home as `~` wherever a path in the text starts with it. */
export function shortPaths(text: string): string {
  return homedir() === sep ? text : text.replaceAll(` ${homedir()}${sep}`, ` ~${sep}`);
}

/** What people call a workspace. */
export function folderName(workspace: string): string {
  return basename(workspace) || workspace;
}

/** As `2025-01-31 09:05:00`. Text that is no time stays as it is. */
export function localTime(time: string): string {
  const moment = new Date(time);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? time : local.toISOString().slice(0, 19).replace('T', ' ');
}

export function ageOf(time: string): number {
  return Date.now() - Date.parse(time);
}

/** Output as it reads on a screen: without colours, and of a progress line only its last state. */
export function plainOutput(line: string): string {
  return stripVTControlCharacters(line.slice(line.lastIndexOf('\r') + 1)).replaceAll('\t', '    ');
}
