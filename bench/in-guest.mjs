import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE } from './measure.mjs';

/** Runs a bash script in a login session of the guest, and gives its output. /job has this folder, the package and `paths`. */
export function inGuest(script, options, paths = []) {
  const job = mkdtempSync(join(tmpdir(), 'job'));
  const installed = join(job, 'lib/node_modules/berth-supervisor');
  for (const part of ['package.json', 'dist', 'shell', 'integrations', 'node_modules/koffi', 'node_modules/@koromix']) {
    if (existsSync(join(PACKAGE, part))) cpSync(join(PACKAGE, part), join(installed, part), { recursive: true });
  }
  const prelude = `set -e
export BERTH_TEST_PREFIX=/job
berth() { node /job/lib/node_modules/berth-supervisor/dist/berth.cjs "$@"; }
`;
  writeFileSync(join(job, 'script.sh'), prelude + script);
  const argv = [
    join(process.env.BERTH_LAB, 'guest-trixie'),
    'login',
    join(job, 'script.sh'),
    join(job, 'lib'),
    'bench',
    ...paths,
  ];
  try {
    return execFileSync('lab/run-in-guest.sh', argv, { env: { ...process.env, ...options }, encoding: 'utf8' });
  } catch (error) {
    throw new Error(`The guest's script exited with ${error.status}:\n${error.stdout}`);
  }
}
