import { type Command, InvalidArgumentError } from 'commander';
import {
  defaultEnvFile,
  ENV_FILE_VARIABLE,
  RELOAD_ADVICE,
  type RepairedFiles,
  repairAndReload,
} from '../agents/env-files.js';
import { describeDamage, reportFitting } from '../base/envfile/report.js';
import { setInEnvFile } from '../base/envfile/set.js';
import { BerthError } from '../system/errors.js';
import { originalBytes } from '../system/original-bytes.js';
import { printable, say } from '../system/printable.js';
import { print, printJson } from './output.js';

export function registerEnvfile(program: Command): void {
  const envfile = program.command('envfile').description("write and repair hooks' env files");
  envfile
    .command('set')
    .description('export variables from a hook without making its env file grow')
    .argument('<NAME[=VALUE]...>', 'a bare NAME takes its value from the environment')
    .option('--file <file>', `the env file (default: $${ENV_FILE_VARIABLE})`)
    .option('--json', 'print what changed')
    .action(set);
  envfile
    .command('repair')
    .description('shrink env files, set damage aside, and make their session load them again')
    .argument('<file...>', "env files, or a session's directory of them")
    .option('--limit <characters>', "the longest command line (default: this platform's)", parseLimit)
    .option('--json', 'print the result as JSON')
    .action(repair);
}

// A hook's standard output goes to the model, so this prints nothing unless it is asked to.
function set(words: string[], options: { file?: string; json?: boolean }): void {
  const result = setInEnvFile(options.file || defaultEnvFile(), Object.fromEntries(words.map(readWord)));
  for (const problem of describeDamage(result)) say(problem);
  if (options.json) printJson(result);
}

function readWord(word: string): [string, Uint8Array] {
  const equals = word.indexOf('=');
  if (equals >= 0) return [word.slice(0, equals), originalBytes(word, 'cmdline').subarray(equals + 1)];
  const value = Object.hasOwn(process.env, word) ? process.env[word] : undefined;
  if (value !== undefined) return [word, originalBytes(`${word}=${value}`, 'environ').subarray(word.length + 1)];
  // A word that is no name is refused later, without being repeated.
  if (!/^[A-Za-z_]\w*$/.test(word)) return [word, new Uint8Array()];
  throw new BerthError('usage', `${word} is not in the environment. Export it first, or write ${word}=VALUE.`);
}

function repair(files: string[], options: { limit?: number; json?: boolean }): void {
  const results = repairAndReload(files, { limit: options.limit });
  if (options.json) printJson(results);
  for (const result of results) {
    const { done, problems } = reportFitting(result);
    const lines = [
      ...(done.length + problems.length > 0 ? done : ['nothing to repair']),
      ...describeReload(result, done),
    ];
    const deferred = result.repairs.filter(({ file, status }) => status === 'deferred' && !result.moved.includes(file));
    if (!options.json && deferred.length === 0) for (const line of lines) print(printable(line));
    for (const problem of problems) say(problem);
    for (const { file } of deferred) say(`another process is writing ${file}. Repair it when that has finished.`);
    if (result.state === 'over' || result.failures.length + deferred.length > 0) process.exitCode = 1;
  }
}

function describeReload({ reload }: RepairedFiles, done: string[]): string[] {
  if (reload === 'reloaded') return ['The running session has loaded the files again.'];
  if (reload === 'requested')
    return [`The session was asked to load the files again, and has not answered. ${RELOAD_ADVICE}`];
  return reload === 'unwatched' && done.length > 0 ? [RELOAD_ADVICE] : [];
}

function parseLimit(text: string): number {
  if (/^\d{4,9}$/.test(text) && Number(text) >= 4096) return Number(text);
  throw new InvalidArgumentError('Give a whole number of at least 4096, such as 8191.');
}
