#!/usr/bin/env node
// Plays an agent in the picture: it starts a dev server as a call, and then does what $PART says.
const { spawn } = require('node:child_process');
const { mkdirSync, writeFileSync } = require('node:fs');
const { basename, join } = require('node:path');

// Berth asks an agent for its help.
if (process.argv.includes('--help')) process.exit();

const { BERTH_SHELL, HOME, PART } = process.env;
const call = (command) => spawn(BERTH_SHELL, ['-c', command], { stdio: ['pipe', 'ignore', 'ignore'] });
call('npm run dev');
if (PART === 'busy') call('npm test');

// Claude Code keeps its status in this record.
if (basename(process.argv[1]) === 'claude') {
  const records = join(HOME, '.claude', 'sessions');
  mkdirSync(records, { recursive: true });
  writeFileSync(join(records, `${process.pid}.json`), JSON.stringify({ status: PART, statusUpdatedAt: Date.now() }));
}
