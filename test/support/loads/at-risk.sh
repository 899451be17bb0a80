#!/bin/bash
# Scenarios in which the whole machine runs short, for the guest only. test/guest/at-risk.ts has what they must print.
#
#   at-risk.sh NAME...
# shellcheck disable=SC2016
SCENARIO=$0
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

available_mib() { awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo; }
supervisor_pid() { berth daemon status --json | grep -oP '"pid":\K\d+'; }
# A program of the user's that takes all but this much memory, and can't make way by going to swap.
bystander() {
  systemd-run --user --scope --quiet -p MemorySwapMax=0 "${0%/*}/hog" $(($(available_mib) - $1)) bystander &
  await test -s bystander
}
end_bystander() { show bystander && kill "$(<bystander)" && wait; }

lone() { agent lone_agent; }
lone_agent() { call "allocate $(($(available_mib) * 80 / 100))"; }

no_allocator() { ! pgrep -x allocate >/dev/null; }
# The bystander has more than the runaway can get without swap, so the kernel would pick the bystander.
endless() { agent endless_agent; }
endless_agent() {
  for _ in $(seq "${RUNS:-2}"); do
    # It is started by the user's manager, and so is no part of the session.
    systemd-run --user -q --unit bystander --collect -d "${0%/*}/hog" $(($(available_mib) * 55 / 100)) bystander
    await test -s bystander
    call 'allocate 100000; echo ran on'
    await no_allocator
    show bystander
    systemctl --user stop bystander && rm bystander
  done
}

# Without swap the job would not fit.
swapping() { bystander 250 && agent swapping_agent && end_bystander; }
swapping_agent() { call 'allocate 500'; }

# A limit that the user has set covers memory and swap together.
capped() { agent --call-memory 100M capped_agent; }
capped_agent() { call 'hog 150'; }

# The largest process is a command, and a program of the user's takes what is left.
users_shortage() {
  agent users_shortage_agent &
  await test -s server
  for _ in {1..40}; do
    (($(available_mib) > 45)) || break
    hog $(($(available_mib) > 150 ? 80 : 10)) part &
    await test -s part && cat part >>parts && rm part
  done
  berth ps >/dev/null && : >over && wait %1
  # shellcheck disable=SC2046
  kill $(<parts) && wait
}
users_shortage_agent() {
  call 'hog 400 server >/dev/null 2>&1 &'
  await test -e over
  call 'echo next'
  show server
  kill "$(<server)"
}

unsupervised() { agent unsupervised_agent; }
unsupervised_agent() {
  systemd-run --user -q --unit bystander --collect -d "${0%/*}/hog" $(($(available_mib) * 55 / 100)) bystander
  await test -s bystander
  supervisor_pid >supervisor && berth ps >/dev/null && kill -STOP "$(<supervisor)"
  call 'allocate 100000; echo ran on'
  kill -CONT "$(<supervisor)" 2>/dev/null
  show bystander
  systemctl --user stop bystander
}

own_limit() {
  systemd-run --user --scope --quiet -p MemoryMax=200M -p MemorySwapMax=0 -p OOMPolicy=continue \
    berth run --no-env -- bash "$SCENARIO" own_limit_agent 2>&1
}
own_limit_agent() { call 'allocate 50' && call 'allocate 300'; }

# With the cpu controller on, each scope would get an equal share, whatever the priority of its processes.
own_priority() {
  agent own_priority_agent
  echo "controllers: $(cat "/sys/fs/cgroup/user.slice/user-$UID.slice/user@$UID.service/app.slice/cgroup.subtree_control")"
}
own_priority_agent() { call true; }

free_mib() { echo $(($(stat -f -c '%a * %S' /data) / 1048576)); }
# Another program writes all the while, and notes any write that fails.
disk() {
  fallocate -l $(($(free_mib) - ${FREE_MIB:-200}))M /data/filler
  (until [ -e over ]; do head -c 64K /dev/zero >/data/other || : >failed; sleep 0.05; done) 2>/dev/null &
  agent disk_agent
  : >over && wait
  [ -e failed ] || echo 'no other write failed'
  rm /data/filler /data/log
}
disk_agent() {
  local mib=$(($(free_mib) * 80 / 100))
  # In an emulated machine, dd would take a quarter of an hour for 20 GiB.
  if ((mib > 4096)); then
    call "zeros /data/log $mib && rm /data/log"
    call 'zeros /data/log; echo ran on'
  else
    call "dd if=/dev/zero of=/data/log bs=1M count=$mib status=none && rm /data/log"
    call 'dd if=/dev/zero of=/data/log bs=1M status=none; echo ran on'
  fi
}

if [[ $1 == *_agent ]]; then
  "$1"
  exit
fi
for name; do
  echo "## $LEVEL$TAG.$name"
  (cd "$(mktemp -d)" && "$name")
done
