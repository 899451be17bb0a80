#!/bin/bash
# agent.sh NAME STEP...: a scripted agent of the crash run. It notes what it starts, and any command that fails.
name=$1
shift
note() { echo "$name $*" >>"$JOURNAL"; }
call() { "$BERTH_SHELL" -c "$1" </dev/null; }
servers=()
serve() {
  local pid
  if pid=$(call "$1 >/dev/null 2>&1 & echo \$!"); then servers+=("$pid"); else note failed serve $?; fi
}

# Pids are reused quickly here, so the parent is noted with its start time.
parent_start=$(sed 's/.*) //' /proc/$PPID/stat 2>/dev/null | cut -d ' ' -f 20)
note agent $$ "${BERTH_SESSION:--}" $PPID "$parent_start"
for step; do
  case $step in
    call)
      output=$(call 'echo out; exit 3')
      status=$?
      [[ $output:$status == out:3 ]] || note failed call $status
      ;;
    server) serve "canary leftover $name" ;;
    escapee) serve "setsid env -i PATH=$PATH canary leftover $name" ;;
    stubborn) serve "canary stubborn $name" ;;
    in-use)
      pid=$(call "canary listener $name >/dev/null 2>&1 & echo \$!") || {
        note failed in-use $?
        continue
      }
      note awaits-client "$pid"
      until grep -q "^$name in-use" "$JOURNAL"; do sleep 0.05; done
      note served
      ;;
    keep) call "berth keep -- canary kept $name" >/dev/null 2>&1 || note failed keep $? ;;
    keep-pid)
      note keeping
      # The supervisor must agree, so with two crashes in a row the user is told to try again.
      pid=$(call "canary kept $name >/dev/null 2>&1 & echo \$!") || {
        note failed keep-pid $?
        note withdrawn "$pid"
        continue
      }
      for _ in 1 2 3 4 5 6 7 8; do berth keep "$pid" 2>/dev/null && note has-kept && continue 2; done
      note withdrawn "$pid" && kill -KILL "$pid"
      ;;
    broker) call 'berth broker ensure shared -- canary broker' >/dev/null 2>&1 || note no-broker ;;
    nest) call "berth run --no-env agent.sh $name.inner server call" 2>/dev/null || note failed nest $? ;;
    nest-live)
      call "berth run --no-env agent.sh $name.live escapee hold >/dev/null 2>&1 &" || {
        note failed nest-live $?
        continue
      }
      until grep -qE "^$name.live (ready|killed)" "$JOURNAL"; do sleep 0.05; done
      ;;
    pause) sleep 0.3 ;;
    hold) note ready && exec canary leftover "$name" ;;
    *) ending=$step ;;
  esac
done
for pid in "${servers[@]}"; do kill -0 "$pid" 2>/dev/null || note stopped-early "$pid"; done
note ending
[[ -z $ending ]] || kill -s "$ending" $$
