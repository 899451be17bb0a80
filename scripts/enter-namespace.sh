#!/bin/sh
# Pid 1 of the test namespace: hides the real homes, drops privileges, runs the command and reaps orphans.
#
#   enter-namespace.sh SCRATCH NODE COMMAND [ARG]...
set -eu
scratch=$1 node=$2
shift 2

# perl, for a machine without iproute2: SIOCSIFFLAGS with UP, LOOPBACK and RUNNING.
ip link set lo up 2>/dev/null ||
  perl -e 'socket(S, 2, 2, 0) and ioctl(S, 0x8914, $_ = pack("a16 s x22", "lo", 0x49)) or exit 1' ||
  echo 'Loopback is down, so tests that use a port will fail: install iproute2.' >&2
mount -t tmpfs -o mode=755 none /mnt
expose() {
  mkdir "/mnt/$1"
  mount --no-canonicalize --bind -o ro "$2" "/mnt/$1"
}
# These may lie under a directory that is hidden below.
expose checkout .
if [ -n "${BERTH_TEST_PREFIX:-}" ]; then
  expose prefix "$BERTH_TEST_PREFIX"
  export BERTH_TEST_PREFIX=/mnt/prefix
fi
if [ -d "${BERTH_LAB:=/var/cache/berth-lab}" ]; then expose lab "$BERTH_LAB"; fi
mkdir /mnt/node
: >/mnt/node/node
mount --bind "$node" /mnt/node/node

if [ "$(id -u)" = 0 ]; then
  uid=4242 gid=4242 drop='--reuid 4242 --regid 4242 --clear-groups'
else
  uid=$(id -u) gid=$(id -g) drop='--inh-caps=-all --ambient-caps=-all'
fi
# Berth takes the home from the user database, so HOME alone would not protect the real one.
{
  echo "tester:x:$uid:$gid::/home/tester:/bin/bash"
  awk -F: -v uid="$uid" '$3 != uid' /etc/passwd
} >/mnt/passwd
mount --bind /mnt/passwd /etc/passwd
for dir in /root /run /etc/claude-code /etc/codex /sys/fs/cgroup; do
  if [ -d "$dir" ]; then mount -t tmpfs -o mode=755 none "$dir"; fi
done
mount -t tmpfs -o mode=1777 none /dev/shm
for dir in /home /tmp /var/tmp; do
  install -d -m 1777 "$scratch$dir"
  mount --bind "$scratch$dir" "$dir"
done
chmod 755 /home
install -d -o "$uid" -g "$gid" /home/tester
cd /mnt/checkout

export HOME=/home/tester BERTH_HOME=/home/tester/berth USER=tester SHELL=/bin/bash BERTH_LAB=/mnt/lab
export PATH=/mnt/node:/usr/bin:/bin
status=0
# shellcheck disable=SC2086
$(command -v setpriv) $drop --no-new-privs "$@" || status=$?
exit "$status"
