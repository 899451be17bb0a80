# shellcheck shell=bash
# For a guest's script that runs as root: it makes the machine tight, and plays scenarios as the user.

mount_disk() {
  mkdir /data && mount "/dev/$(grep -lx 3 /sys/block/nvme*/nsid | cut -d/ -f4)" /data && chown dev: /data
}

add_swap() { fallocate -l "$1" /data/swap && chmod 600 /data/swap && mkswap -q /data/swap && swapon /data/swap; }

# A clock that counts instructions jumps ahead whenever the guest waits for its disk. This process takes only what would
# be idle time, and so keeps the clock steady. It is started stopped, and its pid is in /tmp/spinner.
start_spinner() {
  systemd-run -q --uid=dev --slice=-.slice -p CPUWeight=idle bash -c 'echo $$$$ >/tmp/spinner; kill -STOP $$$$; while :; do :; done'
}

# as_user COMMAND [SYSTEMD_RUN_OPTION]...: runs it in a login session.
as_user() {
  systemd-run -qPG --wait --uid=dev -p PAMName=runuser-l -E "PATH=/job/loads:$PATH" -E AWAIT_SECONDS=120 \
    -E AWAIT_PAUSE=0.3 "${@:2}" bash -c "$1" </dev/null
}

# at_level cgroup|watchdog COMMAND: the same with default settings, and with a supervisor of its own.
at_level() {
  local home=/home/dev/$1
  install -d -m 700 -o dev "$home"
  [[ $1 == cgroup ]] || printf '[supervisor]\ncgroup = "off"\n' >"$home/config.toml"
  as_user ". helpers.sh; await berth ps >/dev/null; berth daemon status | grep -q 'caps: $1' || exit
    $2; berth daemon stop >/dev/null 2>&1" -E "BERTH_HOME=$home" -E "LEVEL=$1" -E "TAG=${TAG:-}"
}
