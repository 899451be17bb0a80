import { dirname } from 'node:path';
import type { Command } from 'commander';
import { AGENTS } from '../agents/index.js';
import { howToLeadPath } from '../platform/user-commands.js';
import { setupContext } from '../setup/description.js';
import { chooseTargets, runSetup, type SetupOptions, type SetupResult } from '../setup/run.js';
import { printable, say } from '../text/printable.js';
import { print, printJson } from './output.js';

const DONE = { create: 'created', edit: 'edited', remove: 'removed' };

export function registerSetup(program: Command): void {
  program
    .command('setup')
    .description('supervise an agent however it is started')
    .argument('[agent...]', 'default: every agent that is installed')
    .option('--dry-run', 'show the changes, and make none')
    .option('--undo', 'take out what setup put in')
    .option('--json', 'print the result as JSON')
    .action(setup);
}

async function setup(names: string[], options: SetupOptions & { json?: boolean }): Promise<void> {
  const targets = await Promise.all(AGENTS.map((agent) => agent.loadSetup()));
  const context = setupContext();
  const results = runSetup(chooseTargets(targets, names, !!options.undo, context), options, context);
  if (options.json) printJson(results);
  else if (results.length === 0) printLines(['No agent is set up.']);
  for (const result of options.json ? [] : results) {
    printLines(describeChanges(result, options));
    for (const { file, reason, snippet } of result.obstacles) {
      const byHand = options.undo ? 'take these entries out by hand' : 'add this by hand';
      say(`${file} ${reason}, so it was left alone. Fix that and run this again${snippet ? `, or ${byHand}:` : '.'}`);
      if (snippet) printLines(snippet.split('\n'));
    }
  }
  if (!options.json && !options.dryRun) printLines(describeLaunchers(results));
  if (results.some(({ obstacles }) => obstacles.length > 0)) process.exitCode = 1;
}

function describeChanges({ agent, changes, obstacles, kept, notes }: SetupResult, options: SetupOptions): string[] {
  const lines = changes.map(({ file, action }) => `  ${options.dryRun ? `would ${action}` : DONE[action]} ${file}`);
  for (const file of kept) lines.push(`  kept ${file}, which running sessions use: undo again when they have ended`);
  const idle = obstacles.length > 0 ? 'incomplete' : options.undo ? 'not set up' : 'already set up';
  const heading = lines.length > 0 ? `${agent}:` : `${agent}: ${idle}`;
  const rest = options.dryRun ? changes.flatMap(({ diff }) => diff ?? []) : notes.map((note) => `  ${note}`);
  return [heading, ...lines, ...rest];
}

function describeLaunchers(results: SetupResult[]): string[] {
  const launchers = results.flatMap(({ agent, launcher }) => (launcher ? [{ agent, ...launcher }] : []));
  const unused = launchers.filter(({ onPath }) => !onPath);
  const advice = unused[0] && howToLeadPath(dirname(unused[0].file));
  return [
    ...(advice ? ['', `To start agents through Berth's launchers, ${advice.step}:`, `  ${advice.text}`] : []),
    ...unused.map(({ agent, without }) => `Without ${agent}'s launcher, ${without.replace(/\.?$/, '.')}`),
    ...launchers.flatMap(({ file, ideSetting }) => (ideSetting ? [`In an IDE, set ${ideSetting} to ${file}`] : [])),
  ];
}

function printLines(lines: string[]): void {
  // A tab is harmless, and a diff of a file that is indented with tabs needs it.
  for (const line of lines) print(line.split('\t').map(printable).join('\t'));
}
