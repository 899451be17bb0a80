# Starts an agent under Berth. Use it ahead of the agent on PATH, or as an IDE's process wrapper.
# shellcheck shell=sh disable=SC2154
# Setup puts $berth_agent, $berth_program, $berth_command and $berth_recorded (where the agent was then) above.

# What looks like the agent may be another tool's shim, which runs this launcher again. BERTH_STARTED lets the second
# run see that. It is PID:PROGRAM:PROGRAM..., the programs tried so far, newest first, after the newest one's parent.

berth_is_agent() {
  [ -f "$1" ] && [ -x "$1" ] || return 1
  # shellcheck disable=SC3013 # Every sh that Berth runs on has -ef.
  [ "$1" -ef "$0" ] && return 1
  case $1 in */.local/share/berth/bin/*) return 1 ;; esac
  case :$berth_tried: in *:"$1":*) return 1 ;; esac
  berth_real=$1
}

# Prints the line that names a script's interpreter, and nothing for a compiled program.
berth_interpreter() {
  command -p dd if="$1" bs=128 count=1 2>/dev/null | LC_ALL=C command -p sed -n '1{/^#!/p;}' 2>/dev/null
}

berth_search() {
  berth_rest=$1:
  while [ -n "$berth_rest" ]; do
    berth_directory=${berth_rest%%:*}
    berth_rest=${berth_rest#*:}
    berth_is_agent "${berth_directory:-.}/$berth_program" && return
  done
  return 1
}

berth_find_agent() {
  berth_search "${PATH-}" || { berth_is_agent "$berth_recorded"; return; }
  # Two rc files, or a shell inside a shell, put this launcher on PATH twice. What follows its first place is the agent.
  case :${PATH%"${berth_rest%:}"} in *:"${0%/*}":*) return 0 ;; esac
  # A shell script that is ahead of this launcher on PATH is taken for the shim that ran it, and is not run twice.
  case :$berth_rest in
    *:"${0%/*}":*)
      berth_rest=:$berth_rest
      berth_rest=${berth_rest#*:"${0%/*}":}
      case $(berth_interpreter "$berth_real") in *sh | *sh' '*) [ -z "$berth_rest" ] || berth_search "${berth_rest%:}" ;; esac
      ;;
  esac
  return 0
}

# True if the program that was started last has become this launcher, or is a script that ran it outside any call.
berth_came_from_shim() {
  berth_newest=${berth_tried%%:*}
  [ "${berth_newest##*/}" = "$berth_program" ] || return 1
  [ "$PPID" = "${BERTH_STARTED%%:*}" ] && return
  [ -z "${BERTH_CALL-}" ] && [ -n "$(berth_interpreter "$berth_newest")" ] || return 1
  [ "$(($(command -p ps -o ppid= -p "$PPID" 2>/dev/null) + 0))" = "${BERTH_STARTED%%:*}" ]
}

berth_tried=${BERTH_STARTED-}
berth_tried=${berth_tried#*:}
if berth_came_from_shim && berth_find_agent; then
  export BERTH_STARTED="$PPID:$berth_real:$berth_tried"
  exec "$berth_real" "$@"
fi

berth_tried=
berth_real=
# An IDE's wrapper is given the agent's own program first.
case ${1-} in
  /*/"$berth_program" | /*/"$berth_program".exe | /*/"$berth_program"/versions/*) berth_is_agent "$1" && shift ;;
  node | /*/node) case ${2-} in /*"$berth_program"*/cli.js) berth_real=$1 && shift ;; esac ;;
esac
if [ -z "$berth_real" ] && ! berth_find_agent; then
  echo "berth: $berth_program is not on PATH. Install it, or remove this launcher: berth setup $berth_agent --undo" >&2
  exit 127
fi

export BERTH_STARTED="$PPID:$berth_real"
[ -x "$berth_command" ] && exec "$berth_command" run --agent "$berth_agent" -- "$berth_real" "$@"
echo "berth: $berth_command is missing, so this session is not supervised. Run: berth setup $berth_agent" >&2
exec "$berth_real" "$@"
