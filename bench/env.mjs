// What a launch pays for the shell's environment once it is cached, on an rc that takes 0.9 s.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { shellEnv } from 'shell-env';
import { BERTH, interleave, PACKAGE, scratch } from './measure.mjs';

const ROUNDS = 15;

function expectKey({ K }) {
  if (K !== '1') throw new Error("The rc's variable did not arrive");
}

export default async function () {
  const box = scratch();
  const starts = join(box.home, 'starts');
  writeFileSync(join(box.home, '.profile'), '. ~/.bashrc\n');
  writeFileSync(join(box.home, '.bashrc'), `[ "$BERTH_PROBE" ] && echo >>'${starts}'\nsleep 0.9\n. ~/.keys\n`);
  writeFileSync(join(box.home, '.keys'), 'export K=1\n');
  // Both libraries read this process's own environment.
  const saved = { ...process.env };
  Object.assign(process.env, box.env);
  try {
    const { getEnvironment } = await import(pathToFileURL(join(PACKAGE, 'dist/index.js')).href);
    expectKey({ K: box.run([...BERTH, 'run', '--', 'printenv', 'K']).trim() });
    const times = await interleave(
      {
        node: () => box.run([process.execPath, '-e', '0']),
        run: () => box.run([...BERTH, 'run', '--', 'true']),
        library: async () => expectKey((await getEnvironment({ cwd: box.home })).env),
        shellEnv: async () => expectKey(await shellEnv('/bin/bash')),
      },
      ROUNDS,
    );
    const node = { name: 'node -e 0', value: times.node };
    const rival = { name: "shell-env's call", value: times.shellEnv };
    return [
      { name: 'Warm `berth run -- true`', value: times.run, unit: 'ms', baseline: node, target: 2.5 },
      { name: 'Warm `berth run -- true`', value: times.run, unit: 'ms', baseline: rival, target: 0.1 },
      { name: 'Warm `getEnvironment()`', value: times.library, unit: 'ms', baseline: rival, target: 0.01 },
      { name: 'Shells that Berth started in all', value: readFileSync(starts).length, unit: 'shells', target: 1 },
    ];
  } finally {
    for (const name of Object.keys(box.env)) delete process.env[name];
    Object.assign(process.env, saved);
    box.close();
  }
}
