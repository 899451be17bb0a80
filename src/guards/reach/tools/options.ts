// Reads a tool's command line as getopt does. It gives up on whatever it does not know, and the tool then runs as it is.
import { constants } from 'node:os';

/** A tool's options. Each is its letter, its long name or both, with `=` after one that takes a value: `u|euid=`. */
export type OptionList = readonly string[];

export interface Syntax {
  options: OptionList;
  /** GNU's getopt finds options after an operand, and BSD's does not. */
  permutes: boolean;
  /** The signal that a word such as `-9` or `-HUP` names at this position, if it does. */
  signalIn(word: string, position: number): NodeJS.Signals | undefined;
}

export interface Option {
  /** With its dashes. It is the short form if there is one. */
  flag: string;
  value?: string;
}

export interface CommandLine {
  options: Option[];
  operands: string[];
  signals: NodeJS.Signals[];
}

interface Definition {
  letter: string | undefined;
  long: string | undefined;
  takesValue: boolean;
}

const SIGNALS = Object.entries(constants.signals) as [NodeJS.Signals, number][];

/** Takes a number, or a name in capitals with or without SIG. Signal 0 stops nothing, and so is none. */
export function signalNamed(text: string): NodeJS.Signals | undefined {
  const number = /^\d+$/.test(text) ? Number(text) : undefined;
  return SIGNALS.find(([name, value]) => value === number || name === text || name === `SIG${text}`)?.[0];
}

function define(entry: string): Definition {
  const names = entry.replace(/=$/, '').split('|');
  return {
    letter: names.find((name) => name.length === 1),
    long: names.find((name) => name.length > 1),
    takesValue: entry.endsWith('='),
  };
}

function flagOf({ letter, long }: Definition): string {
  return letter ? `-${letter}` : `--${long}`;
}

/** A long name may be cut short, as long as only one begins that way. */
function readLong(word: string, rest: string[], known: Definition[]): Option[] | undefined {
  const [, name = '', attached] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  const candidates = known.filter(({ long }) => long?.startsWith(name));
  const found = candidates.length === 1 ? candidates[0] : candidates.find(({ long }) => long === name);
  if (!found) return undefined;
  const value = found.takesValue ? (attached ?? rest.shift()) : attached;
  return found.takesValue === (value !== undefined) ? [{ flag: flagOf(found), value }] : undefined;
}

function readLetters(word: string, rest: string[], known: Definition[]): Option[] | undefined {
  const options: Option[] = [];
  for (let at = 1; at < word.length; at++) {
    const found = known.find(({ letter }) => letter === word[at]);
    if (!found) return undefined;
    if (found.takesValue) {
      const value = word.slice(at + 1) || rest.shift();
      return value === undefined ? undefined : [...options, { flag: flagOf(found), value }];
    }
    options.push({ flag: flagOf(found) });
  }
  return options;
}

export function readCommandLine(words: readonly string[], syntax: Syntax): CommandLine | undefined {
  const known = syntax.options.map(define);
  const line: CommandLine = { options: [], operands: [], signals: [] };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined && word !== '--'; word = rest.shift()) {
    const isDashed = word.startsWith('-') && word.length > 1;
    const signal = isDashed ? syntax.signalIn(word.slice(1), words.length - rest.length - 1) : undefined;
    if (signal) line.signals.push(signal);
    else if (!isDashed || (line.operands.length > 0 && !syntax.permutes)) line.operands.push(word);
    else {
      const options = (word.startsWith('--') ? readLong : readLetters)(word, rest, known);
      if (!options) return undefined;
      line.options.push(...options);
    }
  }
  line.operands.push(...rest);
  return line;
}

export function hasFlag({ options }: CommandLine, flag: string): boolean {
  return options.some((option) => option.flag === flag);
}

/** The options as words again, without these flags. */
export function optionsWithout({ options }: CommandLine, ...flags: string[]): string[] {
  return options
    .filter(({ flag }) => !flags.includes(flag))
    .flatMap(({ flag, value }) => (value === undefined ? [flag] : [flag, value]));
}

/** The signal to send, where `named` are the values of the tool's option for it. Nothing if it is unknown or unclear. */
export function chosenSignal({ signals }: CommandLine, named: string[]): NodeJS.Signals | undefined {
  const all = [...signals, ...named.map(signalNamed)];
  return all.length === 0 ? 'SIGTERM' : all.length === 1 ? all[0] : undefined;
}

export function valuesOf({ options }: CommandLine, flag: string): string[] {
  return options.flatMap((option) => (option.flag === flag && option.value !== undefined ? [option.value] : []));
}
