// Reads a tool's command line as getopt does. It gives up on whatever it does not know, and the tool then runs as it is.
import { constants } from 'node:os';
import { parseArgs } from 'node:util';

export interface Syntax {
  /** Each is its letter, its long name or both, with `=` after one that takes a value: `u|euid=`. */
  options: readonly string[];
  /** GNU's getopt finds options after an operand, and BSD's does not. */
  permutes: boolean;
  /** The signal that a word such as `-9` or `-HUP` names at this position, if it does. */
  signalIn(word: string, position: number): NodeJS.Signals | undefined;
}

interface Option {
  /** With its dashes. It is the short form if there is one. */
  flag: string;
  value?: string;
}

export interface CommandLine {
  options: Option[];
  operands: string[];
  signals: NodeJS.Signals[];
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

export function readCommandLine(words: readonly string[], syntax: Syntax): CommandLine | undefined {
  const options = define(syntax);
  const signals = words.map((word, at) => (word.startsWith('-') ? syntax.signalIn(word.slice(1), at) : undefined));
  // The parser would take `-HUP` for three letters, so it gets a plain word in a signal's place.
  const args = words.map((word, at) => (signals[at] ? 'signal' : spellOut(word, options)));
  const line: CommandLine = { options: [], operands: [], signals: [] };
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    const { index } = token;
    const signal = signals[index];
    // The parser also finds a `--` in `-f-`, where getopt finds an unknown letter.
    if (token.kind === 'option-terminator') {
      return words[index] === '--' ? { ...line, operands: [...line.operands, ...words.slice(index + 1)] } : undefined;
    }
    if (signal) line.signals.push(signal);
    else if (token.kind === 'positional' && !syntax.permutes) {
      // All that follows is an operand, except that Apple's killall takes a signal anywhere.
      const operands = words.filter((word, at) => at >= index && !signals[at] && word !== '--');
      return { ...line, operands, signals: [...line.signals, ...signals.slice(index).flatMap((one) => one ?? [])] };
    } else if (token.kind === 'positional') line.operands.push(token.value);
    else {
      const { type, short } = options[token.name] ?? {};
      const isLetterAsLong = token.rawName === `--${short}`;
      if (!type || isLetterAsLong || (type === 'string') !== (token.value !== undefined)) return undefined;
      const value = token.inlineValue === false ? words[index + 1] : token.value;
      line.options.push({ flag: short ? `-${short}` : `--${token.name}`, value });
    }
  }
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
