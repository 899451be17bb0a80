import { readFileSync, statSync } from 'node:fs';
import { dirname, extname, isAbsolute, join, resolve } from 'node:path';
import { bestEffort, UNREACHABLE } from '../errors.js';
import { quoteArgument, quoteBatchArgument } from './command-line.js';
import { lookUp, type Variables } from './variables.js';

const EXTENSIONS = ['.com', '.exe', '.bat', '.cmd'];
const LONGEST_BATCH_LINE = 8191;

/** A program that Windows can start, and its arguments as they go on its command line. */
export interface Command {
  file: string;
  words: string[];
}

export function systemDirectory(): string {
  return join(process.env.SystemRoot ?? 'C:\\Windows', 'System32');
}

function failure(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch (error) {
    // A Store app's alias, such as pwsh.exe, can be started but not examined.
    return (error as NodeJS.ErrnoException).code === 'EACCES';
  }
}

/** Unlike cmd.exe it never tries the current directory, where a cloned repository could plant a program. */
export function findCommand(name: string, searchPath: string, cwd: string = '.'): string | undefined {
  const suffixes = EXTENSIONS.includes(extname(name).toLowerCase()) ? [''] : EXTENSIONS;
  const directories = searchPath.split(';').map((entry) => entry.replaceAll('"', ''));
  const stems = /[\\/:]/.test(name)
    ? [resolve(cwd, name)]
    : directories.filter((directory) => isAbsolute(directory)).map((directory) => join(directory, name));
  return stems.flatMap((stem) => suffixes.map((suffix) => stem + suffix)).find(isFile);
}

/** What one of npm's launchers runs. Starting that directly keeps line breaks, and makes it the process to watch. */
function behindNpmLauncher(launcher: string, searchPath: string): string[] | undefined {
  const text = bestEffort(UNREACHABLE, () => readFileSync(launcher, 'utf8')) ?? '';
  const setsMore = /^\s*@?SET (?!dp0=|"_prog=|PATHEXT=)/im.test(text);
  const [, interpreter, target] = /(?:^|& )("%_prog%" +)?"%dp0%\\([^"%]+)" +%\*\s*$/m.exec(text) ?? [];
  if (!target || setsMore || !text.includes(':find_dp0')) return undefined;
  const path = join(dirname(launcher), target);
  if (!interpreter) return /\.exe$/i.test(path) ? [path] : undefined;
  const node = text.includes('"_prog=node"') && findCommand('node.exe', `${dirname(launcher)};${searchPath}`);
  return node ? [node, path] : undefined;
}

/** Throws ENOENT, or EBATCH or E2BIG for arguments that a batch file can't be given intact. */
export function resolveCommand([name = '', ...args]: readonly string[], env: Variables, cwd?: string): Command {
  const searchPath = lookUp(env, 'PATH') ?? '';
  const found = findCommand(name, searchPath, cwd);
  if (!found) throw failure('ENOENT', `${name} was not found`);
  const [file, ...first] = /\.(cmd|bat)$/i.test(found) ? (behindNpmLauncher(found, searchPath) ?? []) : [found];
  if (file) return { file, words: [...first, ...args].map(quoteArgument) };

  if (args.some((word) => /[\r\n]/.test(word))) {
    throw failure('EBATCH', "a batch file can't take an argument with a line break");
  }
  const line = `"${[found, ...args].map(quoteBatchArgument).join(' ')}"`;
  if (line.length > LONGEST_BATCH_LINE - 100) throw failure('E2BIG', 'its arguments are too long for cmd.exe');
  return { file: join(systemDirectory(), 'cmd.exe'), words: ['/d', '/e:on', '/v:off', '/s', '/c', line] };
}
