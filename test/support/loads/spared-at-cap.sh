#!/bin/bash
# A call starts a key agent and then hits a cap. test/guest/spared-at-cap.test.ts has what this must print.
# shellcheck disable=SC2016
SCENARIO=$0
PATH=${0%/*}:$PATH
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

# The kernel kills a call's whole group, so the key agent must have been moved out of it by then.
hit() {
  call "./ssh-agent 600 >/dev/null 2>&1 & echo \$! >keys; sleep 600 >/dev/null 2>&1 & echo \$! >companion
    until grep -q /kept/ /proc/\$(cat keys)/cgroup; do sleep 0.3; done; $1" | tail -n 1
  await gone companion
  show keys companion
  kill "$(<keys)"
}

if [[ ${1:-} == in_agent ]]; then
  hit 'hog 300'
else
  cp "$(command -v sleep)" ssh-agent
  echo '## spared'
  agent --call-memory 60M in_agent
fi
