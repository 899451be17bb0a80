#!/bin/bash
# The cap scenarios, the same under the kernel and under the watchdog. test/support/limits.ts has what they must print.
#
#   limits.sh NAME...
SCENARIO=$0
PATH=${0%/*}:$PATH
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

memory() { agent --call-memory 100M memory_agent; }
memory_agent() {
  call 'hog 30 sibling >/dev/null 2>&1 &'
  await test -s sibling
  call 'sleep 120 >/dev/null 2>&1 & echo $! >companion; printf unfinished; hog 300'
  await gone companion
  show sibling companion
  call 'echo next'
}

# No later step runs: not the rest of a pipeline, and not what follows in a shell that traps TERM.
whole() { agent --call-memory 100M --call-tasks 32 whole_agent; }
whole_agent() {
  echo 'the only copy' >data
  call 'hog 300 | sort >new && mv new data' | tail -n 1
  call "trap : TERM; hog 300; : >data" | tail -n 1
  call "perl -Mthreads -e 'threads->create(sub { sleep 120 }) or last for 1 .. 40; sleep 5' 2>/dev/null; : >data" | tail -n 1
  cat data
}

storm() { agent --call-tasks 30 storm_agent; }
storm_agent() {
  call 'storm 5 sibling >/dev/null 2>&1 &'
  await test -s sibling
  call 'storm 100'
  show sibling
  call 'echo next'
}

threads() { agent --call-tasks 32 threads_agent; }
threads_agent() { call "perl -Mthreads -e 'threads->create(sub { sleep 120 }) for 1 .. 40; sleep 120' 2>/dev/null"; }

background() { agent --call-memory 100M background_agent; }
capped() { berth log --session "$BERTH_SESSION" | grep -q capped; }
background_agent() {
  call '(until [ -e go ]; do sleep 0.05; done; exec hog 300) >/dev/null 2>&1 & echo $! >victim'
  : >go
  await gone victim
  await capped
  call 'echo next'
  call 'echo again'
}

# Each level is started by a call of the one above, with an empty environment, and asks for a higher ceiling.
nest() {
  call "env -i PATH='$PATH' HOME='$HOME' BERTH_HOME='$BERTH_HOME' berth run --no-env $1 -- bash '$SCENARIO' $2"
}
ceiling() { agent --call-memory 190M --tree-memory 220M level_one; }
level_one() {
  call 'hog 50 first >/dev/null 2>&1 &'
  await test -s first
  # A slow guest takes so long to fill the second hog that it would count as work, and be given time to finish.
  nest '--tree-memory 900M --no-linger' level_two
  show first second
}
level_two() {
  call 'hog 50 second >/dev/null 2>&1 &'
  await test -s second
  nest '' level_three
}
level_three() {
  call 'hog 170'
  show first second
}

tree_tasks() { agent --call-tasks 200 --tree-tasks 60 tree_tasks_agent; }
tree_tasks_agent() {
  call 'storm 10 sibling >/dev/null 2>&1 &'
  await test -s sibling
  nest '' tree_tasks_nested
  show sibling
}
tree_tasks_nested() { call 'storm 100'; }

total() {
  printf '[limits]\ntotal_memory = "200M"\n' >>"$BERTH_HOME/config.toml"
  agent total_holder >/dev/null &
  await test -s holder
  agent total_agent
  show holder
  : >finish
  wait
  sed -i.old '/^\[limits\]/,$d' "$BERTH_HOME/config.toml"
}
total_holder() { call 'hog 50 holder >/dev/null 2>&1 &' && await test -e finish; }
total_agent() { call 'hog 180'; }

unwrapped() { agent --tree-memory 80M unwrapped_agent; }
placed() { ! grep -q /agents/ "/proc/$1/cgroup"; }
unwrapped_agent() {
  bash -c 'until [ -e go ]; do sleep 0.05; done; exec hog 200' &
  await placed $!
  : >go
  wait $! 2>/dev/null
  await capped
  call 'echo next'
}

# A command that is no agent is bounded itself, and so is a child that it starts with no shell of Berth's.
script() {
  berth run --no-env --tree-memory 100M -- hog 300 2>&1 | cat
  berth run --no-env --tree-memory 100M -- sh -c 'hog 300 || echo "the child failed"' 2>&1 | cat
}

deadline() {
  berth run --no-env --timeout 5s -- sh -c 'setsid sleep 120 & echo $! >job; sleep 120' 2>&1
  echo "status $?"
  show job
}

shared_pages() { agent --call-memory 100M shared_pages_agent; }
shared_pages_agent() {
  call 'hog 40 family 8 >/dev/null 2>&1 &'
  await test -s family
  berth ps >/dev/null && berth ps >/dev/null
  show family
}

large_agents() { agent --tree-memory 100M large_agent; }
large_agent() {
  call 'berth run --no-env -- hog 150 nested >/dev/null 2>&1 &'
  await test -s nested
  berth ps >/dev/null
  show nested
}

kept() { agent --call-memory 100M --tree-memory 100M kept_agent && show free && kill "$(<free)"; }
kept_agent() {
  call 'berth keep -- hog 150 free >/dev/null 2>&1'
  await test -s free
  berth ps >/dev/null
}

# Keys that come first in the file can't fall into one of the tables that it had.
edit() { { echo "$1" && cat original; } >"$BERTH_HOME/config.toml"; }
live() {
  cat "$BERTH_HOME/config.toml" >original 2>/dev/null
  edit 'limits = { call_memory = "200M", tree_memory = "60M" }'
  agent --call-tasks 30 live_agent
  cat original >"$BERTH_HOME/config.toml"
}
live_agent() {
  edit 'limits = { call_memory = "200M", tree_memory = "900M" }'
  call 'hog 100 server >/dev/null 2>&1 &'
  await test -s server
  edit 'limits = { call_memory = "50M", tree_memory = "900M", call_tasks = 500 }'
  call 'hog 80'
  edit 'limits = { call_memory = "4" }'
  call 'storm 100'
  edit '[limits'
  call 'hog 80'
  berth limit --call-memory 200M >/dev/null
  call 'hog 80 raised >/dev/null 2>&1 &'
  await test -s raised
  berth ps >/dev/null
  show server raised
}

account() { agent account_agent >/dev/null && berth log --json --session "$(<session)"; }
account_agent() {
  echo "$BERTH_SESSION" >session
  call 'hog 40 worker 3 & until [ -s worker ]; do sleep 0.05; done; berth ps >/dev/null; pkill -P $!; kill $!; wait; exit 7'
}

if [[ $1 == *_agent || $1 == level_* || $1 == *_nested || $1 == *_holder ]]; then
  "$1"
  exit
fi
for name; do
  echo "## $name"
  (cd "$(mktemp -d)" && "$name")
done
