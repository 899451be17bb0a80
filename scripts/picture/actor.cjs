#!/usr/bin/env node
// Plays each program in the picture, by the name and arguments that it is started with.
const { spawn } = require('node:child_process');
const { existsSync } = require('node:fs');
const { createServer } = require('node:net');
const { basename, join } = require('node:path');

const PARTS = {
  claude: { mib: 110, calls: ['npm run dev', 'npm test -- --watch', 'berth run --no-env codex exec review'] },
  'codex exec review': { mib: 40, calls: ['cargo check --workspace'] },
  'claude --resume': { mib: 130 },
  gemini: { mib: 80, calls: ['python train.py', 'uvicorn app:api'] },
  'npm run dev': { mib: 90, port: 5173, load: 0.03 },
  'npm test -- --watch': { mib: 60, load: 0.35 },
  'cargo check --workspace': { mib: 50, load: 0.6 },
  'uvicorn app:api': { mib: 20, port: 8000 },
  'python train.py': { mib: 260 },
  indexer: { mib: 30 },
};

// Berth asks an agent for its help, and adds flags of its own.
if (process.argv.includes('--help')) process.exit();
const words = process.argv.slice(2).filter((word) => !word.startsWith('/') && word !== '--plugin-dir');
const { mib, port, load, calls = [] } = PARTS[[basename(process.argv[1]), ...words].join(' ')];

const held = Buffer.alloc(mib << 20, 1);
const address = port ?? process.env.BERTH_BROKER_SOCKET;
if (address) createServer().listen(port ? { port, host: '127.0.0.1' } : address);
for (const [index, call] of calls.entries()) {
  setTimeout(() => spawn(process.env.BERTH_SHELL, ['-c', call], { stdio: 'ignore' }), 2000 * (index + 1));
}
if (calls.length === 3) spawn('berth', ['broker', 'ensure', 'indexer', '--', 'indexer'], { stdio: 'ignore' });
setInterval(() => {
  const share = load && existsSync(join(process.env.HOME, 'action')) ? load : 0;
  for (const end = Date.now() + 200 * share; Date.now() < end; ) held[0]++;
}, 200);
