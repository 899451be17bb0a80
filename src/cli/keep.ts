import type { Command } from 'commander';
import { ask } from '../client/connect.js';
import { startKept } from '../launch/kept.js';
import { stopHint } from '../platform/hints.js';
import { BerthError } from '../text/errors.js';
import { say } from '../text/printable.js';
import { printJson } from './output.js';

async function keepRunning(pids: number[], json: boolean): Promise<void> {
  for (const pid of pids) {
    const kept = await ask('process.keep', { pid });
    if (json) printJson(kept);
    else if (kept.session)
      say(`process ${pid} will outlive session ${kept.session}. Stop it with \`${stopHint(pid)}\`.`);
    else say(`process ${pid} belongs to no session, so Berth will not stop it. Nothing to do.`);
  }
}

export function registerKeep(program: Command): void {
  program
    .command('keep')
    .description('let a process and its children outlive the session, or start a command in the background that does')
    .usage('[options] PID... | [options] -- CMD...')
    .argument('<target...>')
    .option('--json', 'print the pid as JSON')
    .passThroughOptions()
    .action(async (words: string[], options: { json?: boolean }) => {
      if (/^\d+$/.test(words[0] ?? '')) {
        const pids = words.filter((word) => word !== '--json');
        if (!pids.every((word) => /^\d{1,10}$/.test(word))) {
          throw new BerthError('usage', 'give either pids or a command. Use `berth keep PID` or `berth keep -- CMD`.');
        }
        return keepRunning(pids.map(Number), !!options.json || pids.length < words.length);
      }
      const kept = await startKept(words);
      if (options.json) printJson(kept);
      else
        say(
          `kept process ${kept.pid}${kept.output ? `, with its output in ${kept.output}` : ''}. Stop it with \`${stopHint(kept.pid)}\`.`,
        );
    });
}
