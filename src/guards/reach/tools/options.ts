// Reads a tool's command line as getopt does. It gives up on whatever it does not know, and the tool then runs as it is.
import { constants } from 'node:os';
import { parseArgs } from 'node:util';

export interface Syntax {
  /** Each is its letter, its long name or both, with `=` after one that takes a value: `u|euid=`. */
  options: readonly string[];
  /** GNU's getopt finds options after an operand, and BSD's does not. */
  permutes: boolean;
  /** The option whose value names the signal. */
  signalFlag?: string;
  /** The signal that a word such as `-9` or `-HUP` names at this position, if it does. */
  signalIn(word: string, position: number): NodeJS.Signals | undefined;
}

interface Option {
  /** With its dashes. It is the short form if there is one. */
  flag: string;
  value?: string;
}

export interface CommandLine {
  /** Without the one that names the signal. */
  options: Option[];
  operands: string[];
  signal: NodeJS.Signals;
}

const SIGNALS = Object.entries(constants.signals) as [NodeJS.Signals, number][];

/** Takes a number, or a name in capitals with or without SIG. Signal 0 stops nothing, and so is none. */
export function signalNamed(text: string): NodeJS.Signals | undefined {
  const number = /^\d+$/.test(text) ? Number(text) : undefined;
  return SIGNALS.find(([name, value]) => value === number || name === text || name === `SIG${text}`)?.[0];
}

type Definitions = Record<string, { type: 'string' | 'boolean'; short?: string }>;

function define(syntax: Syntax): Definitions {
  const definitions: Definitions = Object.create(null);
  for (const entry of syntax.options) {
    const [first = '', name = first] = entry.replace(/=$/, '').split('|');
    definitions[name] = {
      type: entry.endsWith('=') ? 'string' : 'boolean',
      ...(first.length === 1 && { short: first }),
    };
  }
  return definitions;
}

/** A long name may be cut short, as long as only one begins that way. */
function spellOut(word: string, definitions: Definitions): string {
  return word.replace(/^--([^=]+)/, (_, given: string) => {
    const names = Object.keys(definitions).filter((name) => name.length > 1 && name.startsWith(given));
    return `--${names.length === 1 ? names[0] : given}`;
  });
}

/** Nothing if a flag or the signal is unknown, or if several signals are named. */
export function readCommandLine(words: readonly string[], syntax: Syntax): CommandLine | undefined {
  const options = define(syntax);
  const signals = words.map((word, at) => (word.startsWith('-') ? syntax.signalIn(word.slice(1), at) : undefined));
  // The parser would take `-HUP` for three letters, so it gets a plain word in a signal's place.
  const args = words.map((word, at) => (signals[at] ? 'signal' : spellOut(word, options)));
  const line: Omit<CommandLine, 'signal'> = { options: [], operands: [] };
  const named: (NodeJS.Signals | undefined)[] = [];
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    const { index } = token;
    const signal = signals[index];
    // The parser also finds a `--` in `-f-`, where getopt finds an unknown letter.
    if (token.kind === 'option-terminator') {
      if (words[index] !== '--') return undefined;
      line.operands.push(...words.slice(index + 1));
      break;
    }
    if (signal) named.push(signal);
    else if (token.kind === 'positional' && !syntax.permutes) {
      // All that follows is an operand, except that Apple's killall takes a signal anywhere.
      line.operands = words.filter((word, at) => at >= index && !signals[at] && word !== '--');
      named.push(...signals.slice(index).filter(Boolean));
      break;
    } else if (token.kind === 'positional') line.operands.push(token.value);
    else {
      const { type, short } = options[token.name] ?? {};
      const isLetterAsLong = token.rawName === `--${short}`;
      if (!type || isLetterAsLong || (type === 'string') !== (token.value !== undefined)) return undefined;
      const value = token.inlineValue === false ? words[index + 1] : token.value;
      const flag = short ? `-${short}` : `--${token.name}`;
      if (flag === syntax.signalFlag) named.push(syntax.signalIn(value ?? '', 0));
      else line.options.push({ flag, value });
    }
  }
  const signal = named.length === 0 ? 'SIGTERM' : named[0];
  return signal && named.length <= 1 ? { ...line, signal } : undefined;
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
