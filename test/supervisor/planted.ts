import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Makes the box's `berth` a copy of the package whose supervisor runs `code` first. */
export function plantInSupervisor(box, code) {
  const [original, copy] = [join(box.program, '../..'), box.path('../package')];
  mkdirSync(copy);
  for (const part of ['package.json', 'dist', 'shell', 'integrations'])
    cpSync(join(original, part), join(copy, part), { recursive: true });
  symlinkSync(join(original, 'node_modules'), join(copy, 'node_modules'));
  const bundle = join(copy, 'dist/supervisor.cjs');
  box.write(bundle, `"use strict";{${code}}\n${readFileSync(bundle, 'utf8')}`);
  box.write('../bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${copy}/dist/berth.cjs' "$@"\n`, 0o755);
}

/** Code that keeps a supervisor from starting until the file `gate` exists. */
export const slowStart = (box) =>
  `while (!require('fs').existsSync(${JSON.stringify(box.path('gate'))})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);`;

/** Code that makes a supervisor's start fail until the file `gate` exists. */
export const failedStart = (box) =>
  `if (!require('fs').existsSync(${JSON.stringify(box.path('gate'))})) process.exit(3);`;

/** The log's entries of one kind. Reading them starts no supervisor. */
export async function logged(box, event, stream = 'events') {
  const { state } = await box.json(['daemon', 'status']);
  const text = (await box.run(['cat', `${state}/${stream}.jsonl`])).stdout;
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .filter((entry) => entry.event === event);
}

/**
 * Starts a stand-in agent that no launcher started. It registers as pi's plugin does, takes on the variables in the
 * reply, and then runs each line that it is sent.
 */
export async function startHookedAgent(box) {
  const apply = `for (const [name, value] of Object.entries(JSON.parse(fs.readFileSync('reply')).set ?? {})) if (name.startsWith('BERTH_')) console.log('export ' + name + '=' + JSON.stringify(value))`;
  box.write('apply.js', `const fs = require('fs'); ${apply}`);
  const script = `berth hook pi $$ >reply; eval "$(node apply.js)"; echo $$ >agent; while read -r line; do eval "$line"; done`;
  const run = box.start(['bash', '-c', script]);
  await box.pid('agent');
  return {
    run,
    pid: run.pid,
    send: (line) => run.stdin.write(`${line}\n`),
    end: () => run.stdin.end() && run.done,
  };
}
