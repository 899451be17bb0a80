import { normalize } from 'node:path';
import { mayBeSecret } from '../../text/secrets.js';
import { type CommandLine, cutShort, ELLIPSIS, scriptOf, type Unwrap } from './command-line.js';
import { FileChecks } from './file-checks.js';
import { splitScript } from './split-script.js';
import {
  COMMON_PROGRAMS,
  INTERPRETER,
  INTERPRETER_MODES,
  isSubcommand,
  PREFIXES,
  PREPARATIONS,
  TOOLS,
} from './vocabulary.js';

// A record holds 200 characters, so these limits lose nothing that would have fitted in most commands.
const LONGEST_SCRIPT = 64 * 1024;
const MOST_COMMANDS = 24;
const MOST_WORDS = 48;
const MOST_NESTED_SHELLS = 2;

const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const PROGRAM_NAME = /^[\w.+@ -]{1,64}$/;
const SEPARATORS: Readonly<Record<string, string>> = {
  '&&': ' && ',
  '||': ' || ',
  '|': ' | ',
  '|&': ' | ',
  '&': ' & ',
};

function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).replace(/\.(exe|cmd)$/i, '');
}

/** The program's name, once it is certain that the word is one. A script can have anything in a program's place. */
function programName(word: string, files: FileChecks): string | undefined {
  const name = baseName(word);
  if (COMMON_PROGRAMS.has(name) || TOOLS.has(name) || PREFIXES.has(name)) return name;
  if (!PROGRAM_NAME.test(name)) return undefined;
  return (/[\\/]/.test(word) ? files.isProgramFile(word) : files.isOnSearchPath(word)) ? name : undefined;
}

/** The name that people know an installed script by: `vite` for both `.bin/vite` and `vite/bin/vite.js`. */
function packagedTool(script: string, files: FileChecks): string | undefined {
  if (!script.includes('node_modules') || !files.isProgramFile(script)) return undefined;
  // Without the normalising, `node_modules/anything/../vite` would pass for a package.
  const parts = normalize(script).split(/[\\/]/);
  const modules = parts.lastIndexOf('node_modules');
  const [first = '', second] = parts.slice(modules + 1);
  if (modules < 0) return undefined;
  return first === '.bin' || first.startsWith('@') ? second : first;
}

function describeArguments(words: readonly string[], files: FileChecks): string[] {
  return words.map((word, index) => {
    const before = words[index - 1] ?? '';
    // A weak password can happen to be the name of a folder.
    const isSecret = before.startsWith('-') && mayBeSecret(before);
    return (!word.startsWith('-') && !isSecret && files.workspacePath(word)) || ELLIPSIS;
  });
}

function describeInterpreter(name: string, args: readonly string[], files: FileChecks): string[] {
  const [first = '', ...rest] = args;
  if (first === '-m') return [name, first, ...describeWords(rest, files)];
  if (INTERPRETER_MODES.has(first)) return [name, first, ELLIPSIS];
  const position = args.findIndex((word) => !word.startsWith('-'));
  const tool = packagedTool(args[position] ?? '', files);
  if (tool) return describeProgram(tool, args.slice(position + 1), files);
  const script = files.workspacePath(first) ?? (/[\\/]/.test(first) && programName(first, files));
  if (!script) return [name, ...describeArguments(args, files)];
  return [name, script, ...describeAfterProgram(script, rest, files)];
}

function describeAfterProgram(name: string, args: readonly string[], files: FileChecks): string[] {
  const isHarmless = (word: string): boolean =>
    name === 'sleep' ? /^\d{1,4}(\.\d)?[smh]?$/.test(word) : TOOLS.has(name) && isSubcommand(word);
  const firstOther = args.findIndex((word) => !isHarmless(word));
  const count = firstOther < 0 ? args.length : firstOther;
  return [...args.slice(0, count), ...describeArguments(args.slice(count), files)];
}

function describeProgram(name: string, args: readonly string[], files: FileChecks): string[] {
  if (PREFIXES.has(name)) {
    const command = args.findIndex((word) => !/^[-\d]/.test(word));
    if (command >= 0) return [name, ...(command > 0 ? [ELLIPSIS] : []), ...describeWords(args.slice(command), files)];
  }
  const hasSubcommand = TOOLS.has(name) && isSubcommand(args[0] ?? '');
  if (INTERPRETER.test(name) && !hasSubcommand) return describeInterpreter(name, args, files);
  const described = [name, ...describeAfterProgram(name, args, files)];
  if (name === 'cd') files.changeDirectory(args[0] ?? '');
  return described;
}

function describeWords(words: readonly string[], files: FileChecks): string[] {
  const start = words.findIndex((word) => !ASSIGNMENT.test(word) && word !== '{' && word !== '}');
  const program = words[start];
  if (program === undefined || PREPARATIONS.has(program)) return [];
  const name = programName(program, files);
  return name ? describeProgram(name, words.slice(start + 1), files) : [ELLIPSIS];
}

function firstWords(words: readonly string[]): readonly string[] {
  return words.length > MOST_WORDS ? [...words.slice(0, MOST_WORDS), ELLIPSIS] : words;
}

function joinWords(words: readonly string[]): string {
  return words.filter((word, index) => word !== ELLIPSIS || words[index - 1] !== ELLIPSIS).join(' ');
}

function describeScript(script: string, files: FileChecks, depth: number): string {
  const commands = splitScript(script.slice(0, LONGEST_SCRIPT));
  let text = '';
  let separator = '';
  let described = 0;
  for (const { words, operator } of commands) {
    if (described === MOST_COMMANDS) return `${text} ${ELLIPSIS}`;
    const [inner] = (depth < MOST_NESTED_SHELLS && scriptOf(words)) || [];
    const command = inner
      ? describeScript(inner, files, depth + 1)
      : joinWords(describeWords(firstWords(words), files));
    if (!command) continue;
    text += separator + command;
    separator = SEPARATORS[operator] ?? '; ';
    described++;
  }
  return text || (commands.length > 0 ? ELLIPSIS : '');
}

function describeArgv({ argv, isRunning }: CommandLine, files: FileChecks): string {
  const [first = '', ...rest] = argv.filter(Boolean);
  // A process that rewrites its title leaves the whole line in one word.
  const isTitle = first.includes(' ') && !files.isProgramFile(first);
  const words = firstWords([...(isTitle ? first.split(' ', MOST_WORDS + 1) : [first]), ...rest]);
  const name = baseName(words[0] ?? '').replace(/^-|:$/g, '');
  const isProgram = isRunning && PROGRAM_NAME.test(name) && !ASSIGNMENT.test(first);
  if (isProgram) return joinWords(describeProgram(name, words.slice(1), files));
  return first && (joinWords(describeWords(words, files)) || ELLIPSIS);
}

/**
 * The only form of a command that may be written to disk: its programs, the subcommands of well-known tools, and the
 * arguments that name files in the workspace. An ellipsis stands for everything else.
 */
export function storedCommand(line: CommandLine, unwrap?: Unwrap): string {
  const files = new FileChecks(line);
  const [script] = scriptOf(line.argv, unwrap) ?? [];
  return cutShort(script === undefined ? describeArgv(line, files) : describeScript(script, files, 0));
}
