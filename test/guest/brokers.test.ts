import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';
import { runInGuest } from '../support/guest.js';

const SCRIPT = String.raw`
export STARTS=/tmp/starts TERM=dumb
mkdir -p ~/.config/berth
printf '[brokers]\nmemory = "128M"\ntasks = 64\nstart_timeout = "5m"\n' > ~/.config/berth/config.toml
field() { node -p "JSON.parse(process.argv[1])$1" "$2"; }
give_up() { echo "never: $*"; ps -u "$USER" -o pid,ppid,cgroup:150,args; berth broker ls --json; berth log; exit 1; }
await() { local end=$((SECONDS + 240)); until "$@" >/dev/null; do ((SECONDS < end)) || give_up "$@"; sleep 1; done; }
failed() { berth broker ls | grep -q failed; }
group() { echo "/sys/fs/cgroup$(cut -d: -f3 "/proc/$1/cgroup")"; }

await berth ps
setpriv --no-new-privs berth broker ensure confined -- true 2>&1
# An emulated machine can be so slow that a launch gives up on the supervisor, and runs the command without a session.
until berth run --no-env -- sh -c '[ -n "$BERTH_SESSION" ] || exit
  "$BERTH_SHELL" -c "berth broker ensure echo -- node /job/server.cjs" > /tmp/ensured
  node /job/plugin/scripts/companion.mjs task > /tmp/adopted
  until [ -e /tmp/end ]; do sleep 1; done'; do :; done &
await test -s /tmp/adopted
own=$(group "$(field .pid "$(cat /tmp/ensured)")")
echo "own $own $(cat "$own/memory.max") $(cat "$own/pids.max")"
codex=$(field .codex "$(cat /tmp/adopted)")
await grep -q /brokers/ "/proc/$codex/cgroup"
adopted=$(group "$codex")
echo "adopted $adopted $(cat "$adopted/memory.max")"

berth daemon stop
await berth ps
node -e 'require("net").connect(process.argv[1]).on("error", () => {}).resume().end("grow 300\n")' "$(field .socket "$(cat /tmp/ensured)")"
await failed
berth broker ls --json
touch /tmp/end
wait $!
await test ! -e "$own" -a ! -e "$adopted"
berth log --no-calls
`;

test("the kernel caps a broker in a group of its own, outside its session's tree", async (context) => {
  const copy = Object.fromEntries(
    ['server.cjs', 'plugin'].map((name) => [name, join(CHECKOUT, 'test/daemons/brokers', name)]),
  );
  const { stdout, stderr } = await runInGuest(context, SCRIPT, { copy });
  expect(stdout, stderr).toMatch(/^own \S+\/berth\.scope\/brokers\/broker-echo-\d+ 134217728 64$/m);
  expect(stdout).toMatch(/^adopted \S+\/berth\.scope\/brokers\/broker-codex-plugin-cc-\d+ 134217728$/m);
  expect(stdout).toMatch(/broker echo of \S+ failed: it reached its memory cap of 128 MiB/);
  expect(stdout).toMatch(/stopped broker codex-plugin-cc .*its last holder ended/);
  expect(stdout).toContain('broker confined would run outside the sandbox');
  expect(stdout).not.toContain('never:');
});
