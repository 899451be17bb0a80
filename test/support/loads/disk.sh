#!/bin/bash
# The scenarios for the disk's floor and for files in RAM. test/support/disk.ts has what they must print. They write to
# /dev/shm, which must be a small file system of their own.
#
#   disk.sh NAME...
# shellcheck disable=SC2016
SCENARIO=$0
PATH=${0%/*}:$PATH
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"
D=/dev/shm/d

free_mib() { echo $(($(stat -f -c '%a * %S' /dev/shm) / 1048576)); }
limits() { printf '[limits]\n%s\n' "$1" >>"$BERTH_HOME/config.toml"; }
# Puts the floor this many MiB under what is free now.
floor_after() { limits "disk_floor = \"$(($(free_mib) - $1))M\""; }
leave_free() { head -c $(($(free_mib) - $1))M /dev/zero >$D/old; }
not_full() { (($(free_mib) > 0)) && echo 'not full'; }
# The call prints a little, and holds the runaway's file open too.
quiet() {
  call "(while :; do echo tick; sleep 0.2; done >>$D/quiet.log 2>&1 3>>$1 & echo \$! >quiet) >/dev/null 2>&1"
}

runaway() { floor_after 16 && agent runaway_agent; }
runaway_agent() {
  quiet $D/app.log
  call "scribbler log $D/app.log 200"
  not_full
  test -s $D/app.log && echo 'the log is kept'
  call "echo small >$D/small && rm $D/app.log"
  show quiet
  berth log --session "$BERTH_SESSION" | grep -o 'capped .*'
}

# Each of these leaves the file system as it found it, for the next.
shapes() { floor_after 16 && agent shapes_agent; }
shapes_agent() {
  local mode
  for mode in many reopen deleted; do
    call "cd $D && scribbler $mode $mode 200"
    not_full
    rm -rf "${D:?}/$mode"
  done
  call "cd $D && for n in {1..400}; do head -c 512K /dev/zero >part-\$n || break; sleep 0.02; done"
  not_full
}

output() { floor_after 16 && agent output_agent; }
output_agent() {
  # As Claude Code does, the agent makes the file and hands it to the call.
  "$BERTH_SHELL" -c 'scribbler out - 200' >$D/task.output 2>&1
  echo "status $? $(tail -n 1 $D/task.output)"
  rm $D/task.output
  berth ps >/dev/null
  # Other agents read a pipe and write the file themselves. A second call moves as much through a pipe of its own.
  call '(scribbler out - 2000 | cat & echo $! >piper) >/dev/null 2>&1'
  "$BERTH_SHELL" -c 'scribbler out - 200' 2>&1 | cat >$D/copy.output
  tail -c 400 $D/copy.output | tail -n 1
  not_full
  show piper
}

background() { floor_after 16 && agent background_agent; }
background_agent() {
  call "(until [ -e go ]; do sleep 0.05; done; exec scribbler log $D/server.log 200) >/dev/null 2>&1 & echo \$! >victim"
  : >go
  await gone victim
  call 'echo next'
}

# The writer is no part of any session. The calls work in its folder, and one has its file open.
outsider() {
  floor_after 8
  (await test -e go && scribbler log $D/theirs 40 && scribbler many $D/parts 40 && : >over) &
  agent outsider_agent
  wait
}
outsider_agent() {
  quiet $D/theirs
  call "(cd $D; scribbler churn temporary 2000 & echo \$! >$PWD/churner) >/dev/null 2>&1"
  call "(cd $D; yes | cat & echo \$! >$PWD/piper) >/dev/null 2>&1"
  : >go
  await test -e over
  berth ps >/dev/null
  show quiet churner piper
}

# The same, with writers that exit between two looks and take their counts of writes with them.
outsiders_in_turn() {
  floor_after 8
  (await test -e go && for _ in {1..7}; do scribbler log $D/theirs 16 && sleep 0.3; done && : >over) &
  agent outsider_agent
  wait
}

already() {
  leave_free 40
  limits 'disk_floor = "60M"'
  agent already_agent
}
already_agent() {
  call "scribbler log $D/small 3 && sleep 0.3"
  call "scribbler log $D/large 200"
  not_full
  call "rm $D/large"
}

# With default settings, a write of 80% of the free space finishes, and a runaway is stopped as often as it is tried.
by_default() { agent by_default_agent; }
by_default_agent() {
  call "scribbler log $D/log $(($(free_mib) * 8 / 10)) && rm $D/log"
  for _ in 1 2; do
    call "scribbler log $D/log 200"
    not_full
    berth ps >/dev/null
    rm $D/log
  done
}

# Another program takes and frees more than the whole file system in all, while the call has yet to write.
after_churn() { agent after_churn_agent; }
after_churn_agent() {
  (
    await test -e started
    for _ in 1 2 3; do head -c 70M /dev/zero >$D/theirs && sleep 0.6 && rm $D/theirs && sleep 0.6; done
    : >go
  ) &
  call ": >started; until [ -e go ]; do sleep 0.05; done; scribbler log $D/log 200"
  not_full
}

# The same program takes most of the space and keeps it. What the call then frees is not that program's doing.
rewritten_later() { scribbler log $D/data 60 2>/dev/null && agent rewritten_later_agent; }
rewritten_later_agent() {
  (await test -e started && sleep 1.2 && leave_free 3 && sleep 0.6 && : >go) &
  call ": >started; until [ -e go ]; do sleep 0.05; done; scribbler out - 60 >$D/data 2>/dev/null"
  (($(stat -c %s $D/data) == 60 * 1048576)) && echo 'it is whole'
}

# Nothing slows this writer, so it has used the reserve up within milliseconds.
full_speed() { agent full_speed_agent; }
full_speed_agent() {
  berth ps >/dev/null
  call "dd if=/dev/zero of=$D/log bs=1M count=$(($(free_mib) * 8 / 10)) status=none && rm $D/log"
  for _ in $(seq "${RUNS:-1}"); do
    call "dd if=/dev/zero of=$D/log bs=64K status=none"
    not_full
    call "rm $D/log"
  done
}

low() { leave_free 5 && cd $D && agent low_agent; }
low_agent() {
  call "echo one; until berth log --session $BERTH_SESSION | grep -q 'has only'; do sleep 0.05; done"
  call 'echo two'
}

# The file is many times the free space, and the call empties it in its first moment.
rewritten() {
  scribbler log $D/data 110 2>/dev/null
  leave_free 8
  agent rewritten_agent
}
rewritten_agent() {
  berth ps >/dev/null
  call "scribbler out - 110 >$D/data 2>/dev/null"
  (($(stat -c %s $D/data) == 110 * 1048576)) && echo 'it is whole'
}
rewritten_under_floor() { limits 'disk_floor = "60M"' && rewritten; }

off() { leave_free 20 && limits 'disk_floor = "off"' && agent off_agent; }
off_agent() { call "scribbler log $D/all 200"; }

# The helper waits only half a second for the supervisor to name the files, which a loaded guest can miss.
call_naming_files() {
  local output
  for _ in 1 2 3 4; do
    output=$(call "$1")
    [[ $output == *'files in RAM'* ]] && break
    rm -f $D/big
  done
  echo "$output"
}

own_files() { agent --call-memory 30M own_files_agent; }
own_files_agent() {
  call_naming_files "scribbler log $D/big 90"
  call 'echo next'
  rm $D/big
  call "for n in 1 2 3; do scribbler log $D/scratch 15 2>/dev/null; rm $D/scratch; done"
}

left_by_calls() { agent --tree-memory 50M left_by_calls_agent; }
left_by_calls_agent() {
  call "head -c 24M /dev/zero >$D/one"
  call "head -c 23M /dev/zero >$D/two"
  call 'hog 10 small >/dev/null 2>&1 & until [ -s small ] || ! kill -0 $!; do sleep 0.05; done; kill $!'
  call_naming_files 'hog 150'
}

files_listed() { berth ps --json | grep -oP '"filesInMemory": ?\[[^]]*\]' || echo 'none listed'; }
# The calls are over before any look, and the system has added their bytes to the count of the agent that waited for them.
left_unseen() { agent left_unseen_agent && files_listed; }
left_unseen_agent() {
  call_unseen "head -c 24M /dev/zero >$D/one" "head -c 23M /dev/zero >$D/two"
  AWAIT_SECONDS=10 await is_listed $D/two
}
is_listed() { files_listed | grep -qF "$1"; }
# Makes each argument a call, while the supervisor is held still.
call_unseen() {
  local command
  berth daemon status --json | grep -oP '"pid":\K\d+' >supervisor
  kill -STOP "$(<supervisor)"
  for command; do call "$command"; done
  kill -CONT "$(<supervisor)"
}
left_by_session() {
  limits 'total_memory = "50M"'
  agent leaving_agent
  agent later_agent
  files_listed
}
named_later() {
  agent leaving_agent
  berth daemon stop >/dev/null 2>&1
  await berth ps >/dev/null
  berth ps | grep -o '/dev/shm/d/cache'
  berth doctor | grep -A 1 'files in RAM'
  rm $D/cache
  files_listed
}
leaving_agent() { call "head -c 46M /dev/zero >$D/cache"; }
later_agent() {
  call 'hog 10 small >/dev/null 2>&1 & until [ -s small ] || ! kill -0 $!; do sleep 0.05; done; kill $!'
}

if [[ $1 == *_agent ]]; then
  "$1"
  exit
fi
config=$(cat "$BERTH_HOME/config.toml" 2>/dev/null)
for name; do
  echo "## $name"
  mkdir -p $D "$BERTH_HOME"
  (cd "$(mktemp -d)" && "$name")
  rm -rf $D
  echo "$config" >"$BERTH_HOME/config.toml"
done
