import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { allAgents } from '../agents/index.js';
import { launcherDirectory, type SetupContext, type SetupTarget, setupContext } from '../setup/description.js';
import { findPastLaunchers } from '../setup/past-launchers.js';
import { describePathStep, pathStatus } from '../setup/path-status.js';
import { findRcFiles } from '../setup/rc-files.js';
import { recordRenewal, renewSetup } from '../setup/renewal.js';
import { isRenewalDue } from '../setup/renewal-due.js';
import {
  chooseTargets,
  runSetup,
  type SetupOptions,
  type SetupOutcome,
  type SetupResult,
  type Summary,
} from '../setup/run.js';
import { launcherStatus } from '../setup/status.js';
import { BerthError } from '../system/errors.js';
import { howToLeadPath } from '../system/host.js';
import { processes } from '../system/processes.js';
import { confirm, hasTerminal } from './confirm.js';
import { printJson, printLines } from './output.js';
import {
  AFTER_LAUNCHERS_GO,
  describeMissingLaunchers,
  listAgents,
  listChanges,
  printObstacles,
} from './setup-output.js';
import { renewAndTell } from './setup-renewal.js';

/** A script that runs setup in a terminal may have nobody watching it, and must not hang there. */
const ANSWER_MS = 30_000;

export function registerSetup(program: Command): void {
  program
    .command('setup')
    .description('supervise an agent however it is started')
    .argument('[agent...]', 'any program on PATH (default: every known agent that is installed)')
    .option('--path', "add the PATH line to your shell's rc file without asking")
    .option('--no-path', 'do not offer to add it')
    .option('--dry-run', 'show the changes, and make none')
    .option('--undo', 'take out what setup put in')
    .option('--json', 'print the result as JSON')
    .addOption(new Option('--renew').hideHelp())
    .action(setup);
}

async function setup(names: string[], options: SetupOptions & { json?: boolean; renew?: boolean }): Promise<void> {
  const context = setupContext();
  checkPathOption(options, context);
  const onPath = names.filter((name) => findPastLaunchers(name, context.env.PATH));
  const all = await Promise.all(allAgents(onPath).map((agent) => agent.loadSetup()));
  if (options.renew) return renewAndTell(all, context);
  const targets = chooseTargets(all, names, !!options.undo, context);
  const installs = !options.undo && !options.dryRun;
  const path = options.path ?? (installs && !options.json && (await askAboutPathLine(targets, context)));
  const outcome = runSetup(targets, { ...options, path }, context);
  if (installs) outcome.agents.push(...renewTheRest(all, context));
  const { agents, shared } = outcome;
  if (options.json) printJson(withSharedInLast(outcome));
  else {
    if (agents.length === 0) printLines(['No agent is set up.']);
    for (const result of agents) printAgent(result, options);
    printShared(shared, options);
    if (installs) printLines([...describeLaunchers(agents, context), ...describeEnding(outcome, context)]);
    else if (!options.dryRun) printLines(describeUndoEnding(agents, context));
  }
  if ([...agents, shared].some(({ obstacles }) => obstacles.length > 0)) process.exitCode = 1;
}

/** An earlier release may have set up other agents and config folders, which now run this release's scripts too. */
function renewTheRest(all: SetupTarget[], context: SetupContext): SetupResult[] {
  if (!isRenewalDue(context)) return [];
  const { renewed } = renewSetup(all, context);
  recordRenewal(context);
  return renewed;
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

async function askAboutPathLine(targets: SetupTarget[], context: SetupContext): Promise<boolean> {
  // A background job that reads from its terminal is suspended.
  if (!hasTerminal() || processes.stat(process.pid)?.terminal === 'background') return false;
  const lacking = targets.filter(
    (target) => target.setup(context).launcher && launcherStatus(target, context)?.onPath === false,
  );
  const status = lacking.length > 0 ? pathStatus(context) : undefined;
  if (status?.is !== 'missing') return false;
  const names = listAgents(lacking.map(({ name }) => name));
  printLines([
    `This line makes your shell start ${names} through Berth's launchers:`,
    `  ${findRcFiles(context)?.command}`,
  ]);
  const answer = await confirm(`Add it to ${status.files.join(' and ')}?`, { suggestsYes: true, timeoutMs: ANSWER_MS });
  printLines(['']);
  return answer;
}

/** Once the PATH line is written, only an IDE still starts an agent without its launcher. */
function describeLaunchers(agents: SetupResult[], context: SetupContext): string[] {
  const warnings = needsPath(agents) && pathStatus(context).is !== 'written' ? describeMissingLaunchers(agents) : [];
  const forIdes = agents.flatMap(({ launcher }) => {
    if (!launcher?.ideSetting) return [];
    const otherwise = warnings.length > 0 ? [] : [`  Otherwise ${launcher.without}.`];
    return [`In an IDE, set ${launcher.ideSetting} to ${launcher.file}`, ...otherwise];
  });
  const lines = [...warnings, ...forIdes];
  return lines.length > 0 ? ['', ...lines] : [];
}

function describeEnding({ agents, shared }: SetupOutcome, context: SetupContext): string[] {
  const blocked = [...agents, shared].flatMap(({ obstacles }) => obstacles.map(({ file }) => file));
  if (blocked.length > 0)
    return ['', `Setup is not finished: ${blocked.join(' and ')} could not be changed. See above.`];
  const done = `Berth is set up for ${listAgents([...new Set(agents.map(({ agent }) => agent))])}.`;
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
