#!/bin/bash
# A call starts a key agent and at once hits a cap. test/guest/spared-at-cap.test.ts has what this must print.
# shellcheck disable=SC2016
SCENARIO=$0
PATH=${0%/*}:$PATH
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

# The supervisor is held still until the cap has been hit, so that it can't have seen the key agent first.
hit() {
  kill -STOP "$(<supervisor)"
  call "./ssh-agent 600 >/dev/null 2>&1 & echo \$! >keys; sleep 600 >/dev/null 2>&1 & echo \$! >companion
    until read -r name </proc/\$(cat keys)/comm && [ \$name = ssh-agent ]; do :; done; $1" | tail -n 1
  # On a slow guest, Berth may have taken it for hung and replaced it by now.
  kill -CONT "$(<supervisor)" 2>/dev/null
  await gone companion
  show keys companion
  kill "$(<keys)"
}

if [[ ${1:-} == in_agent ]]; then
  hit 'hog 300'
else
  cp "$(command -v sleep)" ssh-agent
  berth daemon status --json | grep -oP '"pid":\K\d+' >supervisor
  echo '## spared'
  agent --call-memory 60M in_agent
fi
