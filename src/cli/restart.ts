import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { ask } from '../base/protocol/connect.js';
import { withProgress } from '../base/text/progress.js';
import { startKept } from '../launch/kept.js';
import { BerthError } from '../system/errors.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';
import { say } from '../system/printable.js';
import { stopKept } from '../view/client.js';
import { reportStart } from './keep.js';
import { refuseInSandbox } from './keep-sandbox-refusal.js';

async function restart(target: string, { json }: { json?: boolean }): Promise<void> {
  refuseInSandbox();
  const found = await ask('kept.recipe', { target, workspace: workspaceOf(currentDirectory()) });
  const { name, workspace, pid, recipe } = found;
  if (!existsSync(recipe.cwd)) {
    const next = `Stop it with \`berth stop ${pid}\`.`;
    throw new BerthError('refused', `${name} was left as it is, because ${recipe.cwd} has been removed. ${next}`);
  }
  // The new start replaces an entry that has ended, whose pid may be another process's by now.
  const { kept } = await ask('session.list', {});
  const running = kept.find((one) => one.name === name && one.workspace === workspace && one.state !== 'ended');
  if (running) await withProgress(`stopping ${name}`, stopKept(running));
  // The first starter's files and pipes are not this process's to hand on.
  const destinations = [0, 1, 2].map((fd) => (recipe.logged?.[fd] ? 'log' : 'ignore'));
  if (destinations.slice(1).includes('ignore'))
    say(
      `what ${name} wrote elsewhere than to \`berth logs\` is now dropped. To redirect it, use \`berth keep\` again.`,
    );
  await reportStart(startKept(recipe, { replaces: { name, workspace }, destinations }), json);
}

export function registerRestart(program: Command): void {
  program
    .command('restart')
    .description(
      'stop a command that `berth keep` started, and run it again with its arguments, directory and variables',
    )
    .argument('<name>', 'from `berth ps`')
    .option('--json', 'print what was kept as JSON')
    .action(restart);
}
