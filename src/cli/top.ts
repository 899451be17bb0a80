import { createRequire } from 'node:module';
import { type Command, InvalidArgumentError } from 'commander';
import { packagePath } from '../system/paths.js';
import type { runTop, TopOptions } from '../view/top/run.js';
import { duration } from './options.js';
import { showListing, sortOption } from './ps.js';

function interval(text: string): number {
  const ms = duration(text);
  if (ms < 100 || ms > 3_600_000) throw new InvalidArgumentError('Give a duration from 100ms to 1h');
  return ms;
}

export function registerTop(program: Command): void {
  program
    .command('top')
    .description('watch sessions, calls and brokers live, and stop or keep them')
    .option('--interval <duration>', 'time between updates (default: 1s)', interval)
    .addOption(sortOption())
    .option('--json', 'print what `berth ps --json` does, once')
    .action(async (options: TopOptions & { json?: boolean }) => {
      const live = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== 'dumb';
      if (options.json || !live) return showListing(options);
      // A bundle of its own, so that no other command parses the terminal library.
      const top: { runTop: typeof runTop } = createRequire(import.meta.url)(packagePath('dist', 'top.cjs'));
      return top.runTop(options);
    });
}
