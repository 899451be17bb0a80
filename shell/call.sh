# shellcheck shell=sh disable=SC2154,SC2034,SC3045,SC3013,SC2317
# Runs "$@" as one call of session $BERTH_SESSION and exits as it did. Source it with $berth_lib set to this folder,
# and follow it with `exec "$@"`: it returns, having run nothing, whenever the call can't be supervised.
#
# It never waits for the supervisor. It tells it through the file calls/NUMBER in the session's folder:
#   start PID | cap KIND SCOPE LIMIT PEAK (from the supervisor) | the output of `times` | end STATUS [told] [stopped]
# Every variable starts with berth_, so as not to change one that the command inherits.

[ -n "${BERTH_SESSION:-}" ] || return 0
berth_dir=${BERTH_STATE:-}/sessions/$BERTH_SESSION
{
  read -r berth_version berth_tag berth_agent berth_start berth_mode berth_memory berth_tasks &&
    IFS= read -r berth_helper && IFS= read -r berth_group
} 2>/dev/null <"$berth_dir/wrapper" || return 0
[ "$berth_version" = 1 ] || return 0

if [ "$berth_agent" != - ]; then
  # Inside a sandbox's own pid namespace, our pids would name other processes to the supervisor.
  read -r berth_line 2>/dev/null <"/proc/$berth_agent/stat" || return 0
  case $berth_line in *" $berth_start "*) ;; *) return 0 ;; esac
  [ /proc/self -ef "/proc/$$" ] || return 0
fi
if [ "$berth_tag" != - ]; then
  berth_flag=-x
  ulimit -x >/dev/null 2>&1 || berth_flag=-w
  # A kept process or a tmux pane still has the session's variables, but no longer its tag.
  case $(ulimit -S "$berth_flag" 2>/dev/null) in "$berth_tag"???????) ;; *) return 0 ;; esac
fi

# An earlier call may have had this pid and still own a server.
berth_call=$$
while [ -e "$berth_dir/calls/$berth_call" ]; do berth_call=$((berth_call + 1)); done
berth_file=$berth_dir/calls/$berth_call
berth_line=$$
# Git Bash numbers its processes itself.
[ ! -e "/proc/$$/winpid" ] || read -r berth_line <"/proc/$$/winpid"
set -C
echo "start $berth_line" 2>/dev/null >"$berth_file" || { set +C && return 0; }
set +C
export BERTH_CALL="$berth_call"
if [ "$berth_tag" != - ]; then
  berth_line=$((10000000 + berth_call))
  ulimit -S "$berth_flag" "$berth_tag${berth_line#1}" 2>/dev/null
fi

berth_leaf=${berth_group:+$berth_group/call-$berth_call}
# With no tag, the open file marks even a process whose variables are cleared, or hidden as Apple's programs' are.
# This must stay outside any function: there, macOS's bash 3.2 lets `command exec` empty the caller's "$@".
if [ "$berth_tag" = - ] && [ ! -e /dev/fd/9 ] && [ -r "$berth_file" ]; then command exec 9<"$berth_file"; fi

# perl takes this process over, which saves a fork on the path that is measured against systemd-run.
if [ "$berth_mode" = perl ] && [ -x "$berth_helper" ] && [ -r "$berth_lib/launch.pl" ]; then
  PERL_SKIP_LOCALE_INIT=1 exec "$berth_helper" ${PERL5OPT:+-t} -C0 "$berth_lib/launch.pl" \
    "$berth_file" "$berth_leaf" "$berth_memory" "$berth_tasks" "$@"
fi

berth_refused=0
[ -z "$berth_leaf" ] || read -r berth_key berth_refused 2>/dev/null <"$berth_group/../pids.events.local"

berth_enter() {
  if [ -n "$berth_leaf" ] && { command -p mkdir "$berth_leaf" || mkdir "$berth_leaf"; }; then
    echo "$berth_memory" >"$berth_leaf/memory.max"
    echo 0 >"$berth_leaf/memory.swap.max"
    echo 1 >"$berth_leaf/memory.oom.group"
    echo "$berth_tasks" >"$berth_leaf/pids.max"
    echo 0 >"$berth_leaf/cgroup.procs"
  fi 2>/dev/null
  # A background command starts with these two ignored, and dash can't undo that itself.
  trap - INT QUIT
  case $berth_mode:$1 in env:*=*) ;; env:*) exec "$berth_helper" --default-signal=INT,QUIT "$@" ;; esac
  exec "$@"
}

berth_forward() {
  berth_woke=1
  case $1 in HUP | INT | TERM) berth_signal=$1 ;; esac
  # A terminal sends these to the whole group itself.
  case $1 in INT | QUIT) [ -t 0 ] && return ;; esac
  kill -s "$1" "$berth_child" 2>/dev/null
}

# sh can pass a signal on only while it waits for a background command, whose input must come by way of a spare
# descriptor.
berth_spare='' berth_signal='' berth_woke=''
if [ "$berth_mode" != wait ] && [ -e /dev/fd/0 ]; then
  for berth_n in 9 8 7 6 5 4 3; do [ -e /dev/fd/$berth_n ] || { berth_spare=$berth_n && break; }; done
fi
if [ -n "$berth_spare" ]; then
  eval "{ { exec <&$berth_spare $berth_spare<&-; berth_enter \"\$@\"; } & } $berth_spare<&0"
  berth_child=$!
  for berth_n in HUP INT QUIT TERM USR1 USR2; do
    # shellcheck disable=SC2064
    trap "berth_forward $berth_n" $berth_n
  done
  # The writer of a pipe must see it close when the command closes it.
  [ -t 0 ] || exec </dev/null
  wait "$berth_child" 2>/dev/null
  berth_status=$?
  while [ -n "$berth_woke" ] && [ $berth_status -gt 128 ]; do
    berth_woke=
    wait "$berth_child" 2>/dev/null
    berth_n=$?
    [ $berth_n = 127 ] || berth_status=$berth_n
  done
else
  (berth_enter "$@")
  berth_status=$?
fi

# shellcheck source=shell/finish.sh
[ -r "$berth_lib/finish.sh" ] && . "$berth_lib/finish.sh"
command -p rm -f "$berth_file"
exit "$berth_status"
