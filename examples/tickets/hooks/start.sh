#!/bin/sh
# Runs at every start, resume, /clear and compaction. Both commands are safe to repeat.
set -eu

broker=$(berth broker ensure tickets --version 1.0.0 --shutdown quit -- node "$CLAUDE_PLUGIN_ROOT/server.mjs")
socket=$(node -p 'JSON.parse(process.argv[1]).socket' "$broker")
berth envfile set TICKETS_SOCKET="$socket"
