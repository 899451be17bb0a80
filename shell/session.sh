# shellcheck shell=sh
# For shims that run under an agent which Berth may not have launched.

# berth_find_session AGENT_PID REGISTER_COMMAND...
# Exports BERTH_SESSION as that agent's session. The command runs at most once for an agent that has none, so Node
# stays off the per-call path. It fails, having printed why, only if the agent was refused for nesting too deep.
berth_find_session() {
  case $1 in '' | *[!0-9]*) return 0 ;; esac
  [ -n "${BERTH_STATE:-}" ] || return 0
  berth_file=$BERTH_STATE/agents/$1
  shift
  if [ ! -e "$berth_file" ] && (set -C && echo - >"$berth_file") 2>/dev/null; then "$@" </dev/null >/dev/null 2>&1; fi
  read -r berth_key berth_line 2>/dev/null <"$berth_file" || return 0
  case $berth_key in
    -) ;;
    refused:) printf 'berth: %s\n' "$berth_line" >&2 && return 1 ;;
    *) export BERTH_SESSION="$berth_key" ;;
  esac
}
