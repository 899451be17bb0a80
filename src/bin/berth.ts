#!/usr/bin/env node
// Only picks the bundle, so that the commands which run on every launch or hook never parse the others' code.
import { join } from 'node:path';
import { renewSetupIfDue } from '../setup/renewal-due.js';
import { runBundle } from '../system/compiled-code.js';
import { unresolvedRoot } from '../system/home.js';

const QUICK: Record<string, string> = { run: 'run.cjs', hook: 'hook.cjs' };

function bundleFor([command = '', first = '', ...rest]: string[]): string | undefined {
  const isHelp = (word: string): boolean => word === '--help' || word === '-h';
  if (command === 'hook' && first === 'launch') return 'stand-by.cjs';
  if (command === 'broker' && first === 'ensure') {
    const own = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
    return own.some(isHelp) ? undefined : 'ensure.cjs';
  }
  return Object.hasOwn(QUICK, command) && !isHelp(first) ? QUICK[command] : undefined;
}

// The installed scripts hide NODE_OPTIONS from this Node, which a bad value would crash. The agent must still get it.
if (process.env.BERTH_NODE_OPTIONS !== undefined) {
  process.env.NODE_OPTIONS = process.env.BERTH_NODE_OPTIONS;
  delete process.env.BERTH_NODE_OPTIONS;
}

renewSetupIfDue(process.argv[2]);
const bundle = join(__dirname, bundleFor(process.argv.slice(2)) ?? 'cli.cjs');
runBundle(bundle, unresolvedRoot(process.env.BERTH_HOME), require);
