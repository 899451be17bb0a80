// What a launcher costs once the supervisor is warm: in time, and in memory for one idle session.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BERTH, interleave, scratch, until } from './measure.mjs';
import { commandOf, mebibytes, parentOf, pids } from './proc.mjs';

export default async function () {
  const box = scratch();
  const [bare, launcher] = [join(box.root, 'bin/claude'), join(box.home, '.local/share/berth/bin/claude')];
  mkdirSync(join(box.root, 'bin'));
  symlinkSync('/bin/sh', bare);
  box.env.PATH = `${join(box.root, 'bin')}:${box.env.PATH}`;
  box.run([...BERTH, 'setup', 'claude']);
  // A launcher that opened no session would look fast.
  const inSession = ['-c', '[ "$BERTH_SESSION" ]'];
  box.run([launcher, ...inSession]);
  const cases = {
    bare: () => box.run([bare, '-c', ':']),
    launched: () => box.run([launcher, ...inSession]),
    node: () => box.run([process.execPath, '-e', '0']),
  };
  const times = await interleave(cases, 41, 50);

  const idle = box.start([launcher, '-c', 'exec sleep 300']);
  const agent = await until(() => pids().find((pid) => commandOf(pid) === 'sleep 300 '));
  await sleep(1000);
  const own = pids().filter((pid) => pid !== agent && (pid === idle.pid || parentOf(pid) === idle.pid));
  const memory = own.reduce((total, pid) => total + mebibytes(pid, 'smaps_rollup', 'Pss'), 0) * 1.048576;
  idle.kill();
  box.close();
  const baseline = { name: 'node -e 0', value: times.node };
  return [
    { name: 'Added by a warm launcher', value: times.launched - times.bare, unit: 'ms', baseline, target: 0.5 },
    { name: "Berth's processes for one idle session (PSS)", value: memory, unit: 'MB', target: 1 },
  ];
}
