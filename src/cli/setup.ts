import { dirname } from 'node:path';
import type { Command } from 'commander';
import { AGENTS } from '../agents/index.js';
import { processes } from '../platform/processes.js';
import { howToLeadPath } from '../platform/user-commands.js';
import { launcherDirectory, type SetupContext, setupContext } from '../setup/description.js';
import { describePathStep, pathStatus } from '../setup/path-status.js';
import { findRcFiles } from '../setup/rc-files.js';
import {
  chooseTargets,
  runSetup,
  type SetupOptions,
  type SetupOutcome,
  type SetupResult,
  type Summary,
} from '../setup/run.js';
import { BerthError } from '../text/errors.js';
import { confirm, hasTerminal } from './confirm.js';
import { printJson } from './output.js';
import { AFTER_LAUNCHERS_GO, listChanges, printLines, printObstacles } from './setup-output.js';

/** A script that runs setup in a terminal may have nobody watching it, and must not hang there. */
const ANSWER_MS = 30_000;

export function registerSetup(program: Command): void {
  program
    .command('setup')
    .description('supervise an agent however it is started')
    .argument('[agent...]', 'default: every agent that is installed')
    .option('--path', "add the PATH line to your shell's rc file without asking")
    .option('--no-path', 'do not offer to add it')
    .option('--dry-run', 'show the changes, and make none')
    .option('--undo', 'take out what setup put in')
    .option('--json', 'print the result as JSON')
    .action(setup);
}

async function setup(names: string[], options: SetupOptions & { json?: boolean }): Promise<void> {
  const context = setupContext();
  checkPathOption(options, context);
  const targets = await Promise.all(AGENTS.map((agent) => agent.loadSetup()));
  const outcome = runSetup(chooseTargets(targets, names, !!options.undo, context), options, context);
  const { agents, shared } = outcome;
  if (options.json) printJson(withSharedInLast(outcome));
  else {
    if (agents.length === 0) printLines(['No agent is set up.']);
    for (const result of agents) printAgent(result, options);
    printShared(shared, options);
    if (options.undo && !options.dryRun) printLines(describeUndoEnding(agents, context));
    else if (!options.dryRun) {
      printLines(describeLaunchers(agents));
      if (options.path === undefined) shared.obstacles.push(...(await offerPathLine(agents, context)));
      printLines(describeEnding(outcome, context));
    }
  }
  if ([...agents, shared].some(({ obstacles }) => obstacles.length > 0)) process.exitCode = 1;
}

function checkPathOption({ path, undo }: SetupOptions, context: SetupContext): void {
  if (path && undo)
    throw new BerthError('usage', 'the PATH line goes when the last agent is undone. Leave out --path.');
  if (!path || findRcFiles(context)) return;
  const next = `Leave out --path, and put ${launcherDirectory(context)} first on PATH yourself.`;
  throw new BerthError('unknown-shell', `setup edits the rc files of bash, zsh, fish, tcsh, ksh and sh only. ${next}`);
}

/** The JSON has one object for each agent and no other. */
function withSharedInLast({ agents, shared }: SetupOutcome): SetupResult[] {
  const last = agents.at(-1);
  if (!last) return [];
  const both = { changes: [...last.changes, ...shared.changes], obstacles: [...last.obstacles, ...shared.obstacles] };
  return [...agents.slice(0, -1), { ...last, ...both }];
}

function diffsOf({ changes }: Summary): string[] {
  return changes.flatMap(({ diff }) => diff ?? []);
}

function printAgent(result: SetupResult, { dryRun, undo }: SetupOptions): void {
  const { agent, changes, obstacles, kept, notes } = result;
  const lines = listChanges(changes, dryRun);
  for (const file of kept) lines.push(`  kept ${file}, which running sessions use: undo again when they have ended`);
  const idle = obstacles.length > 0 ? 'incomplete' : undo ? 'not set up' : 'already set up';
  const heading = lines.length > 0 ? `${agent}:` : `${agent}: ${idle}`;
  printLines([heading, ...lines, ...(dryRun ? diffsOf(result) : notes.map((note) => `  ${note}`))]);
  printObstacles(obstacles, undo);
}

function printShared(shared: Summary, { dryRun, undo }: SetupOptions): void {
  if (shared.changes.length > 0) printLines(['for all agents:', ...listChanges(shared.changes, dryRun)]);
  if (dryRun) printLines(diffsOf(shared));
  printObstacles(shared.obstacles, undo);
}

function needsPath(agents: SetupResult[]): boolean {
  return agents.some(({ launcher }) => launcher && !launcher.onPath);
}

async function offerPathLine(agents: SetupResult[], context: SetupContext): Promise<Summary['obstacles']> {
  // A background job that reads from its terminal is suspended.
  if (!needsPath(agents) || !hasTerminal() || processes.stat(process.pid)?.terminal === 'background') return [];
  const status = pathStatus(context);
  if (status.is !== 'missing') return [];
  printLines(['', 'This line puts the launchers first on PATH:', `  ${findRcFiles(context)?.command}`]);
  if (!(await confirm(`Add it to ${status.files.join(' and ')}?`, ANSWER_MS))) return [];
  const { shared } = runSetup([], { path: true }, context);
  printLines(listChanges(shared.changes));
  printObstacles(shared.obstacles);
  return shared.obstacles;
}

function describeLaunchers(agents: SetupResult[]): string[] {
  const launchers = agents.flatMap(({ agent, launcher }) => (launcher ? [{ agent, ...launcher }] : []));
  const lines = [
    ...launchers.flatMap(({ agent, onPath, without }) =>
      onPath ? [] : `Without ${agent}'s launcher, ${without.replace(/\.?$/, '.')}`,
    ),
    ...launchers.flatMap(({ file, ideSetting }) => (ideSetting ? `In an IDE, set ${ideSetting} to ${file}` : [])),
  ];
  return lines.length > 0 ? ['', ...lines] : [];
}

function describeEnding({ agents, shared }: SetupOutcome, context: SetupContext): string[] {
  const blocked = [...agents, shared].flatMap(({ obstacles }) => obstacles.map(({ file }) => file));
  if (blocked.length > 0)
    return ['', `Setup is not finished: ${blocked.join(' and ')} could not be changed. See above.`];
  const done = `Berth is set up for ${new Intl.ListFormat('en-GB').format(agents.map(({ agent }) => agent))}.`;
  if (!needsPath(agents)) return ['', `${done} Start an agent as you always do, and see it with \`berth ps\`.`];
  const status = pathStatus(context);
  const lines = ['', `${done} One thing is left to do:`, `  ${describePathStep(status, context)}`];
  if (status.is !== 'missing') return lines;
  const { step, text } = howToLeadPath(launcherDirectory(context));
  return [...lines, `  To do it yourself, ${step}:`, `    ${text}`];
}

function describeUndoEnding(agents: SetupResult[], context: SetupContext): string[] {
  const removed = agents
    .flatMap(({ changes }) => changes)
    .some(({ file }) => dirname(file) === launcherDirectory(context));
  return removed ? ['', ...AFTER_LAUNCHERS_GO] : [];
}
