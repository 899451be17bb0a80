#!/bin/bash
# Runs each line of the file `forms` against fresh processes, and prints what it printed, its status and each one's end.
[[ $(ps -o comm= -p 1) == bash && $(ps -o args= -p 1) == 'bash --norc' ]] || exit 99
# Each job leads a process group of its own.
set -m
labels=(alpha1 alpha2 beta Gamma long)
start() {
  "./$1" "$2" <"$3" >>"$4" 2>&1 &
  pids+=($!)
  until [[ $(<"/proc/$!/comm") == "${1:0:15}" ]]; do sleep 0.002; done
}
while IFS= read -r form; do
  pids=()
  start alpha 601 shared written
  # A form with two files names this one. fuser signals a process that has both twice, and may find it gone.
  start alpha 602 own /dev/null
  start beta 603 written /dev/null
  start Gamma 604 shared /dev/null
  start a-very-long-program-name 605 /dev/null /dev/null
  : >callers
  eval "$form >out 2>err </dev/null"
  text="status $?; out: $(<out); err: $(<err); ends:" edits=
  for at in "${!pids[@]}"; do
    # The first fatal signal decides the status, so this one shows only in a process that the form missed.
    kill -VTALRM "${pids[at]}"
    wait "${pids[at]}"
    signal=$(kill -l $?)
    [[ $signal == VTALRM ]] || text+=" ${labels[at]}=$signal"
    edits+="s/ *\b${pids[at]}\([a-z]*\)\b/ <${labels[at]}>\1/g;"
  done
  text=$(sed "$edits" <<<"$text")
  if grep -qvx berth-signal callers; then way=as-is; else way=guarded; fi
  printf '%s\t%s\t%s\n' "$form" "$way" "${text//$'\n'/ | }"
done <forms 2>/dev/null
