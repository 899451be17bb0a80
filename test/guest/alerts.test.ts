// The alerts whose cause is a shortage on the whole machine, with the times that users have.
import { expect, test } from 'vitest';
import { playInGuest } from '../support/limits.js';

const HOLDER = `#!/usr/bin/perl
# holder.pl inotify|terminals COUNT: holds that many until the file "release" exists. 253 is inotify_init.
my ($kind, $count) = @ARGV;
for (1 .. $count) { $kind eq 'inotify' ? syscall 253 : open $all[$_], '+<', '/dev/ptmx' }
sleep 1 until -e 'release';
`;

const AGENT = `. helpers.sh
alerts() { berth ps --json | grep -oP '"kind":"(memory|exhausted)".*?"message":"[^"]*' | sed 's/,.*"message":"/ /' | sort; }
has() { [ "$(alerts | wc -l)" = $1 ]; }
call '/job/holder.pl inotify 128 >/dev/null 2>&1 &'
call '/job/holder.pl terminals 19 >/dev/null 2>&1 &'
call "hog $(awk '/^MemTotal/ { print int($2 / 1024 * 0.3) }' /proc/meminfo) large >/dev/null 2>&1 &"
echo '## begun'; AWAIT_PAUSE=3 await has 3; alerts
echo '## told'; call 'echo one'; call 'echo two'
echo '## ended'; : >release; kill "$(<large)"; await has 0 && echo 'none left'
echo '## end'`;

test('inotify instances, pseudo-terminals and a quarter of the memory are each named with their holder', async (context) => {
  const script = `. loads/machine.sh
    echo 128 >/proc/sys/fs/inotify/max_user_instances
    echo 0 >/proc/sys/kernel/pty/reserve; echo 21 >/proc/sys/kernel/pty/max
    at_level cgroup 'cd; berth run --no-env -- bash /job/agent.sh'`;
  const files = { 'holder.pl': HOLDER, 'agent.sh': AGENT };
  const { begun, told, ended } = await playInGuest(context, script, { as: 'root', files });
  expect(begun).toMatch(/"exhausted" \d+ of 128 inotify instances are in use, and holder.pl \(pid \d+\) holds 1\d\d\n/);
  expect(begun).toMatch(/"exhausted" \d+ of 21 pseudo-terminals are in use, and holder.pl \(pid \d+\) holds 19\n/);
  expect(begun).toMatch(/"memory" .* holds \d+ MiB of the machine's/);
  expect(told).toMatch(/^one\n\nberth: .* holds \d+ MiB of the machine's .*\nstatus 0\ntwo\nstatus 0\n$/);
  expect(ended).toBe('none left\n');
});
