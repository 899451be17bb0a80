import { expect, test } from 'vitest';
import { playInGuest } from '../support/limits.js';

test('a system service, a named subtree, a machine without perl, a group that is merely writable, and a logout', async (context) => {
  const script = String.raw`
    as_dev() { setpriv --reuid=dev --regid=dev --init-groups env HOME=/home/dev AWAIT_SECONDS=120 "$@"; }
    . /job/loads/helpers.sh; AWAIT_SECONDS=120

    echo '## service'
    systemd-run -qPG --wait --uid=dev -p PAMName=runuser-l -E PATH=$PATH bash -c 'until berth ps; do :; done' </dev/null >/dev/null 2>&1
    systemd-run -qPG --wait --uid=dev -u closed -p IPAddressDeny=any -E PATH=$PATH bash -c \
      'berth daemon status | grep -o "caps: cgroup"; berth run --no-env cat /proc/self/cgroup; berth daemon stop >/dev/null' </dev/null

    echo '## logout'
    loginctl disable-linger dev
    echo 'cd; until berth ps; do :; done; nohup berth run --no-env sh -c "echo \$\$ >agent; exec sleep 600" >/dev/null 2>&1 &
      until [ -s agent ]; do sleep 0.2; done' >/job/login.sh
    systemd-run -qPG --wait --uid=dev -p PAMName=runuser-l -E PATH=$PATH bash /job/login.sh </dev/null >/dev/null 2>&1
    grep -c berth.scope/agents /proc/$(cat /home/dev/agent)/cgroup
    # Longer than logind waits before it stops the manager of a user who has no login left.
    sleep 20; show /home/dev/agent
    kill $(cat /home/dev/agent)
    await bash -c '! systemctl -q is-active user@1000.service' && echo 'the login has closed'

    # As in a container: a subtree that belongs to the user, with the first process in its root, and no systemd.
    mkdir /sys/fs/cgroup/mine && chown -R dev /sys/fs/cgroup/mine && echo $BASHPID >/sys/fs/cgroup/mine/cgroup.procs
    echo '## writable'
    as_dev BERTH_HOME=/home/dev/a sh -c 'berth ps >/dev/null || berth ps >/dev/null; berth run --no-env true; berth daemon status; berth daemon stop'
    find /sys/fs/cgroup/mine -mindepth 1 -type d | wc -l
    as_dev sh -c 'mkdir ~/b; printf "[supervisor]\ncgroup = \"/sys/fs/cgroup/mine\"\n" >~/b/config.toml'
    cp /usr/bin/perl /job/perl && rm /usr/bin/perl && sed -i '1s|.*|#!/job/perl|' /job/loads/hog
    await as_dev BERTH_HOME=/home/dev/b berth ps >/dev/null
    as_dev BERTH_HOME=/home/dev/b /job/loads/cgroups.sh memory`;
  const { service, logout, writable, memory } = await playInGuest(context, script, { as: 'root' });
  // In Berth's group, the agent would have its network back.
  expect(service).toContain('caps: cgroup\n0::/system.slice/closed.service\n');
  expect(logout).toContain('1\n/home/dev/agent lives\nthe login has closed\n');
  expect(writable).toMatch(/caps: watchdog[\s\S]*\n0\n$/);
  expect(memory).toContain("\nberth: this command was stopped at the call's memory limit of 60 MiB");
  expect(memory).toMatch(/status 137\ncgroup\n$/);
});
