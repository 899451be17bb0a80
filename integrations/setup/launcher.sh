# Starts an agent under Berth. Use it ahead of the agent on PATH, or as an IDE's process wrapper.
# shellcheck shell=sh disable=SC2154
# Setup puts $berth_agent, $berth_program, $berth_command and $berth_recorded (where the agent was then) above.

berth_is_agent() {
  [ -f "$1" ] && [ -x "$1" ] || return 1
  # shellcheck disable=SC3013 # Every sh that Berth runs on has -ef.
  [ "$1" -ef "$0" ] && return 1
  case $1 in */.local/share/berth/bin/*) return 1 ;; esac
  berth_real=$1
}

berth_find_agent() {
  berth_rest=${PATH-}:
  while [ -n "$berth_rest" ]; do
    berth_directory=${berth_rest%%:*}
    berth_rest=${berth_rest#*:}
    berth_is_agent "${berth_directory:-.}/$berth_program" && return
  done
  berth_is_agent "$berth_recorded"
}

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

[ -x "$berth_command" ] && exec "$berth_command" run --agent "$berth_agent" -- "$berth_real" "$@"
echo "berth: $berth_command is missing, so this session is not supervised. Run: berth setup $berth_agent" >&2
exec "$berth_real" "$@"
