#!/bin/bash
# The strict level of kill by name. test/guest/cgroup-scenarios.ts has what it must print, with and without Landlock.
# shellcheck disable=SC2016
SCENARIO=$0
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

if [[ ${1-} == scope_agent ]]; then
  call './scoped 600 >/dev/null 2>&1 & echo $! >own'
  call 'grep NoNewPrivs /proc/self/status; kill -CONT $(cat users) 2>/dev/null'
  call 'pkill -x scoped'
  await gone own
  show own users
  exit
fi

echo '## scope'
cd "$(mktemp -d)" || exit
printf '[reach]\nkill_by_name = "strict"\n' >"$BERTH_HOME/config.toml"
cp "$(command -v sleep)" scoped
./scoped 600 >/dev/null 2>&1 &
echo $! >users
agent scope_agent
berth doctor | grep -o 'strict.*'
kill "$(<users)"
rm "$BERTH_HOME/config.toml"
