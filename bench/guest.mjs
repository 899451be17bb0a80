import { callTimes } from './calls.mjs';
import { inGuest } from './in-guest.mjs';

const SCRIPT = `berth ps >/dev/null
berth run --no-env bash -c '"$BERTH_SHELL" -c "grep /call- /proc/self/cgroup" && . bench/time-calls.sh 21 systemd'`;

export default async function () {
  const { bare, wrapped, systemd } = callTimes(inGuest(SCRIPT, { GUEST_ICOUNT: '1', GUEST_TIMEOUT: '900' }));
  const baseline = { name: 'what `systemd-run --user --scope` adds', value: systemd - bare };
  return [{ name: 'Added to a call, with cgroups (guest)', value: wrapped - bare, unit: 'ms', baseline, target: 0.05 }];
}
