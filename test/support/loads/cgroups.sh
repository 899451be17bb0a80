#!/bin/bash
# Scenarios that need a delegated cgroup. test/guest/cgroup-scenarios.ts has what they must print.
#
#   cgroups.sh NAME...
# shellcheck disable=SC2016,SC2153
SCENARIO=$0
PATH=${0%/*}:$PATH
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

# Where a process is in Berth's subtree, without the ids.
group() { sed -E 's/^0::.*(berth[^/]*\.scope|mine)\///; s/-[0-9a-z]+//g' "/proc/$(<"$1")/cgroup"; }
placed() { [[ $(group "$1") == "$2" ]]; }
where() { await placed "$1" "$2" && echo "$1 is in $2"; }
field() { berth daemon status --json | grep -oP "\"$1\":\"?\K[^\",]*"; }
sleeper() { echo "sh -c 'echo \$\$ >$1; exec sleep 600' >/dev/null 2>&1"; }

layout() {
  (unset XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS && agent layout_agent)
  show in_call helper nested keys free
  field protection
  field pid >supervisor && where supervisor supervisor
  kill "$(<keys)" "$(<free)"
}
layout_agent() {
  echo $$ >root && where root agents/session
  cp "$(command -v sleep)" ssh-agent
  call "$(sleeper in_call) & ./ssh-agent 600 >/dev/null 2>&1 & echo \$! >keys; berth run --no-env $(sleeper nested) &"
  call "berth keep -- $(sleeper free)"
  eval "$(sleeper helper) &"
  where in_call work/tree/session/call
  where helper work/tree/session/other
  where nested agents/session
  where keys kept/session
  where free kept/session
}

endings() {
  local ending
  for ending in exit TERM HUP KILL; do
    rm -f plain escaped untagged stubborn
    { ENDING=$ending agent endings_agent; } >/dev/null 2>&1
    echo "$ending: $(show plain escaped untagged stubborn | grep -c gone) gone"
  done
}
endings_agent() {
  call "$(sleeper plain) & (setsid env -i $(sleeper escaped) &)
    (ulimit -Sx unlimited; setsid env -i $(sleeper untagged) &); (trap '' TERM; $(sleeper stubborn) &)"
  for file in plain escaped untagged stubborn; do await test -s $file; done
  [[ $ENDING == exit ]] || kill -s "$ENDING" $$
}

passing() { PERL5OPT=-Mnonesuch LC_ALL=xx_XX agent passing_agent | grep -v setlocale; }
passing_agent() {
  unset LC_ALL
  echo input | call 'cat; echo "$PERL5OPT $PERL_SKIP_LOCALE_INIT"; exit 201'
  set -m
  local signal
  for signal in INT TERM; do
    rm -f ready
    "$BERTH_SHELL" -c "trap 'echo got $signal; exit 9' $signal; echo \$\$ >ready; while :; do sleep 0.1; done" &
    await test -s ready && kill -s $signal $!
    wait $! 2>/dev/null
    echo "status $?"
  done 2>/dev/null
}

escaped() { agent --call-memory 60M escaped_agent && berth log | grep -o 'capped .*(peak [0-9]* MiB)'; }
escaped_agent() { call 'systemd-run --user --scope --quiet hog 200'; }

takeover() {
  agent --call-memory 60M takeover_agent
  show before
}
takeover_agent() {
  call "$(sleeper before) &"
  field pid >old
  # The launcher is held, or it would start the next supervisor at once. Its twin would stop this agent too.
  kill -KILL "$(pgrep -P $PPID berth-helper)"
  kill -STOP $PPID && kill -KILL "$(<old)"
  call 'hog 200'
  kill -CONT $PPID
  await berth ps >/dev/null
  field pid >supervisor && where supervisor supervisor
  show old before
}

no_groups() { [[ -z $(find "$1" -name "$2") ]]; }
tidy() { agent tidy_agent && await no_groups "$(<scope)" 'session-*' && echo 'no session groups'; }
tidy_agent() {
  echo "/sys/fs/cgroup$(sed 's/^0:://; s/\/agents\/.*//' /proc/self/cgroup)" >scope
  for _ in {1..30}; do "$BERTH_SHELL" -c true; done
  await no_groups "$(<scope)" 'call-*' && echo 'no call groups'
}

memory() { agent --call-memory 60M memory_agent && field protection; }
memory_agent() { call 'hog 200'; }

if [[ $1 == *_agent ]]; then
  "$1"
  exit
fi
for name; do
  echo "## $name"
  (cd "$(mktemp -d)" && "$name")
done
