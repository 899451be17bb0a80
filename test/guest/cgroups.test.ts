import { expect, test } from 'vitest';
import { LIMIT_SCENARIOS, playInGuest } from '../support/limits.js';

const PRELUDE =
  'export AWAIT_SECONDS=120 BERTH_HOME=$HOME/berth; mkdir -p $BERTH_HOME; . loads/helpers.sh; await berth ps >/dev/null\n';
const CAPPED = "\nberth: this command was stopped at the call's memory limit of 60 MiB";

const SCENARIOS = {
  layout: [
    'root is in agents/session',
    'in_call is in work/tree/session/call\nhelper is in work/tree/session/other\nnested is in agents/session',
    'keys is in kept/session\nfree is in kept/session\nweight 400',
    'in_call is gone\nhelper is gone\nnested is gone\nkeys lives\nfree lives\ncgroup\nsupervisor is in supervisor\n',
  ],
  endings: ['exit: 4 gone\nTERM: 4 gone\nHUP: 4 gone\nKILL: 4 gone\n'],
  passing: ['input\n-Mnonesuch \nstatus 201\ngot INT\nstatus 9\ngot TERM\nstatus 9\nperl\n'],
  takeover: [CAPPED, 'status 137\nsupervisor is in supervisor\nold is gone\nbefore lives\n', 'before is gone\n'],
  tidy: ['no call groups\nno session groups\n'],
};

test.for([
  ['login', 'trixie'],
  ['desktop', 'bookworm'],
])('from a %s session on %s, the kernel enforces the caps and owns the processes', async ([as, suite], context) => {
  const script = `${PRELUDE} loads=/job/loads
    $loads/cgroups.sh ${Object.keys(SCENARIOS).join(' ')}
    $loads/limits.sh ${Object.keys(LIMIT_SCENARIOS).join(' ')}`;
  const output = await playInGuest(context, script, { as, suite });
  for (const [name, parts] of Object.entries(SCENARIOS)) for (const part of parts) expect(output[name]).toContain(part);
  for (const [name, check] of Object.entries(LIMIT_SCENARIOS)) check(output[name]);
});

test('a named subtree, a machine without perl, a group that is merely writable, and a logout', async (context) => {
  const script = String.raw`
    as_dev() { setpriv --reuid=dev --regid=dev --init-groups env HOME=/home/dev AWAIT_SECONDS=120 "$@"; }
    . /job/loads/helpers.sh; AWAIT_SECONDS=120

    echo '## logout'
    loginctl disable-linger dev
    echo 'cd; nohup berth run --no-env sh -c "echo \$\$ >agent; exec sleep 600" >/dev/null 2>&1 &
      until [ -s agent ]; do sleep 0.2; done' >/job/login.sh
    systemd-run -qPG --wait --uid=dev -p PAMName=runuser-l -E PATH=$PATH bash /job/login.sh </dev/null >/dev/null 2>&1
    grep -c berth.scope/agents /proc/$(cat /home/dev/agent)/cgroup
    # Longer than logind waits before it stops the manager of a user who has no login left.
    sleep 20; show /home/dev/agent
    kill $(cat /home/dev/agent)
    await bash -c '! systemctl -q is-active user@1000.service' && echo 'the login has closed'

    # As in a container: a subtree that belongs to the user, with the first process in its root, and no systemd.
    mkdir /sys/fs/cgroup/mine && chown -R dev /sys/fs/cgroup/mine && echo $$ >/sys/fs/cgroup/mine/cgroup.procs
    echo '## writable'
    as_dev BERTH_HOME=/home/dev/a sh -c 'berth run true; berth daemon status; berth daemon stop'
    find /sys/fs/cgroup/mine -mindepth 1 -type d | wc -l
    as_dev sh -c 'mkdir ~/b; printf "[supervisor]\ncgroup = \"/sys/fs/cgroup/mine\"\n" >~/b/config.toml'
    cp /usr/bin/perl /job/perl && rm /usr/bin/perl && sed -i '1s|.*|#!/job/perl|' /job/loads/hog
    as_dev BERTH_HOME=/home/dev/b /job/loads/cgroups.sh memory`;
  const { logout, writable, memory } = await playInGuest(context, script, { as: 'root' });
  expect(logout).toContain('1\n/home/dev/agent lives\nthe login has closed\n');
  expect(writable).toMatch(/caps: watchdog[\s\S]*\n0\n$/);
  expect(memory).toContain(CAPPED);
  expect(memory).toMatch(/status 137\nenv\ncgroup\n$/);
});
