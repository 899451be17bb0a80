#!/usr/bin/env node
// Only picks the bundle, so that the commands which run on every launch or hook never parse the others' code.

const QUICK: Record<string, string> = { run: './run.cjs', hook: './hook.cjs' };
const [command = '', first = ''] = process.argv.slice(2);
const quick = Object.hasOwn(QUICK, command) && first !== '--help' && first !== '-h';

require((quick && QUICK[command]) || './cli.cjs');
