#!/bin/bash
# time-calls.sh ROUNDS [systemd]: runs as an agent, and prints "WAY MICROSECONDS" for each call, half a second apart.
# A wrapped call's time includes what the supervisor does during it, but a quick call waits for no answer.
# shellcheck disable=SC2016
set -e
timed() {
  sleep 0.5
  local began=${EPOCHREALTIME/[.,]/}
  "${@:2}"
  echo "$1 $((${EPOCHREALTIME/[.,]/} - began))"
}
# A wrapper that only passed its command on would look fast.
[[ $("$BERTH_SHELL" -c 'echo "$BERTH_CALL"') ]]
for ((round = 0; round < $1; round++)); do
  timed bare "$BERTH_REAL_SHELL" -c true
  timed wrapped "$BERTH_SHELL" -c true
  if [[ $2 ]]; then timed systemd systemd-run --user --scope --quiet "$BERTH_REAL_SHELL" -c true; fi
done
