import { Command, InvalidArgumentError } from 'commander';
import { ask } from '../base/protocol/connect.js';
import type { KeptUnderName, StartedKept } from '../base/protocol/messages/kept.js';
import type { KeepTerms } from '../base/protocol/messages/kept-requests.js';
import type { Kept } from '../base/protocol/messages/sessions.js';
import { withProgress } from '../base/text/progress.js';
import { DURATION_FORMS, parseDuration } from '../base/text/units.js';
import { checkKeptName } from '../daemons/kept/terms.js';
import { knownName } from '../engine/names.js';
import { namesOf } from '../engine/spare.js';
import { EarlyFailure, startKept } from '../launch/kept.js';
import { keptStreams } from '../launch/kept-streams.js';
import { BerthError, errorCode } from '../system/errors.js';
import { findProgram, stopHint } from '../system/host.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';
import { say, shellQuote } from '../system/printable.js';
import { lineage, listedPids, processes } from '../system/processes.js';
import { refuseInSandbox } from './keep-sandbox-refusal.js';
import { duration, portNumber } from './options.js';
import { printJson } from './output.js';

interface Options extends KeepTerms {
  json?: boolean;
  ready?: number;
  readyTimeout?: number;
}

const PID = /^\d{1,10}$/;
const CALL_ID = /^[0-9a-z]{7}\.\d+$/;
const LONGEST_MS = 3650 * 24 * 3600_000;
const READY_MS = 60_000;
const LOOKUP_MS = 5000;

function parseUntil(text: string): KeepTerms['until'] {
  if (text === 'workspace') return text;
  const ms = Math.round(parseDuration(text) ?? 0);
  if (ms < 1 || ms > LONGEST_MS) throw new InvalidArgumentError(`Give \`workspace\`, or ${DURATION_FORMS}`);
  return ms;
}

function addOptions(command: Command): Command {
  return command
    .option('--name <name>', 'what to call it; if a process of the workspace has that name, nothing is started')
    .option('--until <end>', 'stop it after a duration, or with the last session of its `workspace`', parseUntil)
    .option('--ready <:port>', 'return only once this TCP port accepts, and fail if the command ends first', portNumber)
    .option('--ready-timeout <duration>', 'how long to wait for that (default: 1m)', duration)
    .option('--json', 'print what was kept as JSON');
}

/** Options end at the first word, since a command has its own. After something that runs already, they are Berth's. */
function withLaterOptions(parent: Command, words: string[], earlier: Options): { targets: string[]; options: Options } {
  const later = addOptions(new Command().copyInheritedSettings(parent));
  const { operands, unknown } = later.parseOptions(words);
  return { targets: [...operands, ...unknown], options: { ...earlier, ...later.opts() } };
}

function isProgram(word: string): boolean {
  return !!findProgram(word, process.env.PATH);
}

/** A program such as python3.12 has the form of a call's id. */
function namesRunning(word: string): boolean {
  return PID.test(word) || word.startsWith(':') || (CALL_ID.test(word) && !isProgram(word));
}

function tellKept({ pid, session, name, reason }: Kept & Partial<KeptUnderName>): string {
  if (name) return `${name} (pid ${pid}) stays: ${reason}. Stop it with \`berth stop ${shellQuote(name)}\`.`;
  if (session) return `process ${pid} will outlive session ${session}. Stop it with \`${stopHint(pid)}\`.`;
  return `process ${pid} belongs to no session, so Berth will not stop it. Nothing to do.`;
}

function report(kept: Kept, { json }: Options): void {
  if (json) printJson(kept);
  else say(tellKept(kept));
}

async function keepRunning(targets: string[], options: Options): Promise<void> {
  if (!targets.every(namesRunning)) {
    throw new BerthError('usage', 'give either pids or a command. Use `berth keep PID` or `berth keep -- CMD`.');
  }
  if (options.ready !== undefined) throw new BerthError('usage', '--ready is for a command. Give one after `--`.');
  if (options.name !== undefined && targets.length > 1) {
    throw new BerthError('usage', 'a name is for one process. Keep them one at a time.');
  }
  const { name, until } = options;
  const request = { until, workspace: workspaceOf(currentDirectory()) };
  const answers =
    name === undefined
      ? await ask('kept.keep-all', { ...request, targets })
      : [await ask('kept.keep', { ...request, name, target: targets[0] ?? '' })];
  for (const kept of answers) report(kept, options);
}

/** False if nothing is kept under the name. A program's name is looked for only in this workspace. */
async function keepNamed(target: string, options: Options): Promise<boolean> {
  const { name, until } = options;
  const request = { target, name, until, workspace: workspaceOf(currentDirectory()), anywhere: !isProgram(target) };
  try {
    report(await ask('kept.keep', request, { timeoutMs: LOOKUP_MS }), options);
    return true;
  } catch (error) {
    // Any other failure says that there is no such name, or no supervisor to know of one.
    if (['ambiguous', 'taken', 'refused', 'stopping', 'usage'].includes(errorCode(error) ?? '')) throw error;
    return false;
  }
}

function refuseIfRunning(word: string): void {
  const own = new Set(lineage(process.pid).map(({ pid }) => pid));
  const running = listedPids().find((pid) => {
    const found = own.has(pid) ? undefined : processes.stat(pid);
    const named = found && { name: found.name, argv: processes.argv(pid) };
    return named && [knownName(named), ...namesOf(named)].includes(word);
  });
  if (running === undefined) return;
  throw new BerthError(
    'usage',
    `${word} is running already, so nothing was started. To keep that one, run \`berth keep ${running}\`. To start another, run \`berth keep -- ${shellQuote(word)}\`.`,
  );
}

export async function reportStart(starting: Promise<StartedKept>, json: boolean | undefined): Promise<void> {
  const kept = await withProgress('starting it', starting).catch((error: unknown) => {
    if (error instanceof EarlyFailure) for (const line of error.lines) say(`| ${line}`);
    throw error;
  });
  if (json) return printJson(kept);
  const word = shellQuote(kept.name);
  const output = kept.output ? ` See its output with \`berth logs ${word}\`.` : '';
  if (kept.ended)
    return say(`${kept.name} (pid ${kept.pid}) has run to its end.${output} \`berth ps\` lists what it left running.`);
  const what = kept.started
    ? `kept process ${kept.pid} as ${kept.name}`
    : `${kept.name} runs already, as process ${kept.pid}`;
  say(`${what}.${output} Stop it with \`${kept.managed ? `berth stop ${word}` : stopHint(kept.pid)}\`.`);
}

function start(argv: string[], { json, name, until, ready: port, readyTimeout }: Options): Promise<void> {
  if (port === undefined && readyTimeout !== undefined)
    throw new BerthError('usage', '--ready-timeout is the deadline of --ready. Give that too.');
  const ready = port === undefined ? undefined : { port, timeoutMs: readyTimeout ?? READY_MS };
  const recipe = { argv, cwd: currentDirectory(), env: process.env, until, ready };
  // With --json this process prints its answer on stdout, so the command must not.
  return reportStart(startKept(recipe, { name, destinations: keptStreams(!!json) }), json);
}

async function keepWords(words: string[], earlier: Options, command: Command): Promise<void> {
  checkKeptName(earlier.name);
  refuseInSandbox();
  const [first = '', ...rest] = words;
  // Commander leaves no trace of the `--` that it has read.
  const isCommand = process.argv.at(-words.length - 1) === '--';
  if (PID.test(first) || (!isCommand && namesRunning(first))) {
    const { targets, options } = withLaterOptions(command, words, earlier);
    return keepRunning(targets, options);
  }
  if (!isCommand && !/[\\/]/.test(first)) {
    const isAlone = rest.every((word) => word === '--json');
    const { targets, options } = isAlone || !isProgram(first) ? withLaterOptions(command, words, earlier) : {};
    if (options && options.ready === undefined && targets?.length === 1 && (await keepNamed(first, options))) return;
    if (isAlone) refuseIfRunning(first);
  }
  return start(words, earlier);
}

export function registerKeep(program: Command): void {
  addOptions(program.command('keep'))
    .description('let a process and its children outlive the session, or start a command in the background that does')
    .usage('[options] PID... | CALL-ID | :PORT | NAME | -- CMD...')
    .argument('<target...>')
    .passThroughOptions()
    .action(keepWords);
}
