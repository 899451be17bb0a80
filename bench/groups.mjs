// The endurance run again, in the guest, where every call gets a cgroup.
import { readFileSync } from 'node:fs';
import { endure, growth } from './endurance.mjs';
import { inGuest } from './in-guest.mjs';
import { BERTH, scratch, until } from './measure.mjs';

const IN_OWN_GROUP = 'read -r group </proc/self/cgroup; case $group in */call-*) ;; *) exit 1 ;; esac';

/** The kernel's own counts. A removed group is "dying" for as long as some page is still charged to it. */
function countGroups(supervisor) {
  const [, scope] = /^0::(.*)\/supervisor$/m.exec(readFileSync(`/proc/${supervisor}/cgroup`, 'utf8'));
  const stat = readFileSync(`/sys/fs/cgroup${scope}/cgroup.stat`, 'utf8');
  const field = (name) => Number(new RegExp(`^${name} (\\d+)`, 'm').exec(stat)[1]);
  return { groups: field('nr_descendants'), dying: field('nr_dying_descendants') };
}

export async function measure() {
  const box = scratch();
  // An emulated supervisor can take longer to start than a launch waits.
  await until(() => {
    try {
      return box.run([...BERTH, 'ps', '--json']);
    } catch {
      return false;
    }
  }, 300_000);
  console.log(JSON.stringify(await endure(box, { script: IN_OWN_GROUP, settleMs: 20_000, countMore: countGroups })));
}

export default async function () {
  const script = `node -e 'import("/job/bench/groups.mjs").then((bench) => bench.measure())'`;
  const output = inGuest(script, { GUEST_CPUS: '1', GUEST_TIMEOUT: '7200' });
  const [json] = /\{"before".*\}/.exec(output) ?? [];
  if (!json) throw new Error(`The guest gave no counts:\n${output}`);
  const counts = JSON.parse(json);
  return [
    growth(counts, 'groups', { name: 'Groups, with cgroups (guest)', unit: 'groups', target: 1 }),
    { name: 'Removed groups that the kernel still holds (guest)', value: counts.after.dying, unit: 'groups' },
    growth(counts, 'files', { name: 'Files and descriptors, with cgroups (guest)', unit: 'files', target: 1 }),
    growth(counts, 'memory', { name: "Supervisor's peak memory, with cgroups (guest)", unit: 'MiB', target: 1.05 }),
  ];
}
