import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { callTimes } from './calls.mjs';
import { PACKAGE } from './measure.mjs';

const SCRIPT = `set -e
node /job/package/dist/berth.cjs ps >/dev/null
node /job/package/dist/berth.cjs run --no-env bash -c '"$BERTH_SHELL" -c "grep /call- /proc/self/cgroup" && . /job/time-calls.sh 21 systemd'`;

export default async function () {
  const job = mkdtempSync(join(tmpdir(), 'job'));
  for (const part of ['package.json', 'dist', 'shell', 'node_modules/koffi', 'node_modules/@koromix']) {
    if (existsSync(join(PACKAGE, part))) cpSync(join(PACKAGE, part), join(job, 'package', part), { recursive: true });
  }
  writeFileSync(join(job, 'script.sh'), SCRIPT);
  const guest = join(process.env.BERTH_LAB, 'guest-trixie');
  const argv = [guest, 'login', join(job, 'script.sh'), join(job, 'package'), 'bench/time-calls.sh'];
  const env = { ...process.env, GUEST_ICOUNT: '1', GUEST_TIMEOUT: '900' };
  const { bare, wrapped, systemd } = callTimes(execFileSync('lab/run-in-guest.sh', argv, { env, encoding: 'utf8' }));
  const baseline = { name: 'what `systemd-run --user --scope` adds', value: systemd - bare };
  return [{ name: 'Added to a call, with cgroups (guest)', value: wrapped - bare, unit: 'ms', baseline, target: 0.2 }];
}
