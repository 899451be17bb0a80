import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellLine } from '../support/agents.js';
import { PACKAGE, until } from '../support/box.js';
import { hog, Trial } from './trial.js';

/** Changes to a copy of the package that look, to Berth, like an agent that no longer uses its wrap point. */
const IGNORED = {
  codex: (folder) => writeFileSync(join(folder, 'hook.sh'), ''),
  // Its scripts no longer have the mark that the supervisor gives the shim.
  gemini(folder) {
    const bundle = join(folder, '../../dist/supervisor.cjs');
    writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll('shopt -u promptvars', 'some other start'));
  },
  opencode: (folder) => writeFileSync(join(folder, 'plugin.js'), 'export const Berth = async () => ({});'),
  pi: (folder) => writeFileSync(join(folder, 'extension.js'), 'export default () => {};'),
};

test.for(Object.keys(IGNORED))(
  '%s without its wrap point has the ceiling and clean-up, and Berth says so',
  async (name, context) => {
    const trial = await Trial.open(context, 'run', name);
    const { box, agents } = trial;
    const copy = box.path('../package');
    for (const part of [
      'package.json',
      'dist',
      'shell',
      'integrations',
      'node_modules/koffi',
      'node_modules/@koromix',
    ]) {
      cpSync(join(PACKAGE, part), join(copy, part), { recursive: true });
    }
    IGNORED[name](join(copy, 'integrations', name));
    box.write('../bin/berth', `#!/bin/sh\nexec ${shellLine([process.execPath, join(copy, 'dist/berth.cjs')])} "$@"\n`);
    // What pi and opencode start outside a call, just before their end, looks like an end hook's work.
    box.config('[limits]\ntree_memory = "400M"\n[cleanup]\nfinish = "1s"\n');
    const wait = 'until [ -e told ]; do sleep 0.1; done';
    // opencode notices that a signal ended its shell only when the command's time is up.
    const runaway = { sh: hog(600), input: name === 'opencode' ? { timeout: 15_000 } : {} };
    agents.steps([`${trial.leftovers}; ${wait}`, wait, runaway, 'echo "carried on, call=$BERTH_CALL."']);

    const played = trial.play(name);
    await until(async () => (await trial.log('problem')).length > 0, 120_000);
    box.write('told', '');
    expect(await played).toContain('ran a command outside the call wrapper');
    expect(agents.results().at(-1)).toContain('carried on, call=.');
    expect(await trial.log('capped')).toMatchObject([{ scope: 'tree', kind: 'memory' }]);
    await trial.ended();
  },
);

test.for([
  ['claude', 'run'],
  ['claude', 'direct'],
  ['codex', 'run'],
  ['gemini', 'run'],
  ['opencode', 'run'],
])(
  '%s (%s) that starts without a supervisor has caps per call and clean-up once one can start',
  async ([name, mode], context) => {
    const trial = await Trial.open(context, mode, name);
    const { box, agents } = trial;
    box.config('[limits]\ncall_memory = "150M"\n');
    await trial.install();
    await box.berth(['daemon', 'stop']);
    // No supervisor can take a lock that is a directory.
    const lock = join((await box.json(['daemon', 'status'])).state, 'supervisor.lock');
    rmSync(lock, { force: true });
    mkdirSync(lock, { recursive: true });
    agents.steps(['echo $$ >waiting; until [ -e told ]; do sleep 0.1; done', hog(300), trial.leftovers]);

    const played = trial.play(name);
    await until(() => box.read('waiting'), 120_000);
    rmSync(lock, { recursive: true });
    await until(async () => (await trial.log('joined-late')).length > 0, 60_000);
    expect(await trial.sessions()).toHaveLength(1);
    box.write('told', '');
    await played;
    expect(agents.results().join()).toContain("stopped at the call's memory limit");
    await trial.ended();
  },
);
