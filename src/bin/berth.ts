#!/usr/bin/env node
// Only picks the bundle, so that the commands which run on every launch or hook never parse the others' code.

const QUICK: Record<string, string> = { run: './run.cjs', hook: './hook.cjs' };

function bundleFor([command = '', first = '', ...rest]: string[]): string | undefined {
  const isHelp = (word: string): boolean => word === '--help' || word === '-h';
  if (command === 'broker' && first === 'ensure') {
    const own = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
    return own.some(isHelp) ? undefined : './ensure.cjs';
  }
  return Object.hasOwn(QUICK, command) && !isHelp(first) ? QUICK[command] : undefined;
}

require(bundleFor(process.argv.slice(2)) ?? './cli.cjs');
