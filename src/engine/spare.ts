import type { SpareEntry } from '../base/config/sections/cleanup.js';
import { shortHash } from '../system/hash.js';
import { MULTIPLEXER_VARIABLES, type SpareRule } from './spare-list.js';

export interface Named {
  name: string;
  argv: readonly string[];
  midExec?: boolean;
}

/**
 * The interpreters, each with the flags that a script's `#!` line may give it. Linux names such a process after its
 * script, but macOS after the interpreter, which for a framework build of Python is `Python`.
 */
const INTERPRETERS: readonly { name: RegExp; flags?: RegExp }[] = [
  { name: /^[pP]ython[\d.]*$/, flags: /^-[bBEIOPsSu]+$/ },
  { name: /^(ba|da|z)?sh$/, flags: /^-[eux]+$/ },
  { name: /^(perl[\d.]*|ruby)$/, flags: /^-[wT]+$/ },
  { name: /^(node(js)?|bun)$/ },
];

function baseName(word: string): string {
  return word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1).replace(/\.exe$/i, '');
}

/** The script that an interpreter was given as its first argument. */
export function scriptOf([first = '', second = '', third]: readonly string[]): string | undefined {
  const interpreter = INTERPRETERS.find(({ name }) => name.test(baseName(first)));
  const script = interpreter?.flags?.test(second) ? third : second;
  return interpreter && script && !script.startsWith('-') ? script : undefined;
}

/** Every name that a person might know the process by. */
export function namesOf({ name, argv }: Named): string[] {
  const [first = ''] = argv;
  // A process that rewrites its title leaves the whole line in one word.
  const program = argv.length === 1 ? (first.split(/ -/)[0] ?? '') : first;
  const names = [baseName(name), baseName(program)];
  if (argv.length === 1 && !first.startsWith('/')) names.push(first.split(' ')[0] ?? '');
  const script = scriptOf(argv);
  if (script) names.push(baseName(script));
  return names;
}

export function matchSpare(process: Named, rules: readonly SpareRule[]): SpareRule | undefined {
  const names = namesOf(process);
  const line = process.argv.join(' ');
  // Sparing is for good, so an exception that can't be checked yet waits for the next reading.
  const excepted = (unless: RegExp | undefined): boolean => !!unless && (!!process.midExec || unless.test(line));
  return rules.find(
    ({ name, args, accepts, unless }) =>
      names.some((one) => name.test(one)) &&
      (args?.test(line) ?? true) &&
      (accepts?.(process.argv) ?? true) &&
      !excepted(unless),
  );
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** A piece between two stars is taken where it first fits and never tried again, which keeps a match linear. */
function globPattern(glob: string): RegExp {
  const [first, ...pieces] = glob.split(/\*+/).map(literal);
  const last = pieces.pop();
  const middle = pieces.map((piece, index) => `(?=(.*?${piece}))\\${index + 1}`).join('');
  return new RegExp(`^${first}${middle}${last === undefined ? '' : `.*${last}`}$`);
}

export function ruleFromConfig(entry: SpareEntry): SpareRule {
  const { name, args } = typeof entry === 'string' ? { name: entry, args: undefined } : entry;
  return {
    label: 'listed in the config',
    name: globPattern(baseName(name)),
    args: args === undefined ? undefined : new RegExp(literal(args)),
  };
}

/** Fingerprints of the multiplexers that an environment is inside. The ledger stores these, never the values. */
export function multiplexersOf(env: Record<string, string | undefined>): string[] {
  return MULTIPLEXER_VARIABLES.flatMap((name) => (env[name] ? [shortHash(`${name}=${env[name]}`)] : []));
}
