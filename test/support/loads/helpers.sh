# shellcheck shell=bash
# For scenario scripts, here and in the guest.

# await COMMAND...: until it succeeds, or a deadline passes.
await() {
  local deadline=$((SECONDS + ${AWAIT_SECONDS:-40}))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || { echo "never true: $*" && return 1; }
    sleep "${AWAIT_PAUSE:-0.05}"
  done
}
# These take a file that holds a pid. A zombie counts as gone.
lives() { local state && state=$(ps -o stat= -p "$(<"$1")") && [[ $state != *Z* ]]; }
gone() { ! lives "$1"; }
show() { for file; do if lives "$file"; then echo "$file lives"; else echo "$file is gone"; fi; done; }
call() {
  "$BERTH_SHELL" -c "$1" 2>&1
  echo "status $?"
}
# Runs a function of the scenario as an agent: agent [BERTH_RUN_OPTION]... FUNCTION
agent() { berth run --no-env "${@:1:$#-1}" -- bash "$SCENARIO" "${@: -1}" 2>&1; }
