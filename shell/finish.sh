# shellcheck shell=sh disable=SC2154,SC2034
# Ends a call: explains any cap, records the end, and exits as the command did. call.sh sources it, and so does
# launch.pl when there may be something to tell. $berth_refused is the tree's count of refused forks before the call.
berth_dir=${berth_file%/calls/*}

# Sets berth_n to KEY's number in a cgroup's events file.
berth_count() {
  berth_n=0
  while read -r berth_key berth_value; do
    if [ "$berth_key" = "$2" ]; then berth_n=$berth_value; fi
  done 2>/dev/null <"$1"
}

# A closed pipe must not end the wrapper before it has recorded the call's end.
trap '' PIPE
berth_told='' berth_look=''
while read -r berth_key berth_line; do [ "$berth_key" = cap ] && berth_look=1; done 2>/dev/null <"$berth_file"
if [ -n "$berth_leaf" ]; then
  berth_count "$berth_leaf/memory.events" oom_kill
  berth_kills=$berth_n
  berth_count "$berth_leaf/pids.events" max
  berth_refusals=$berth_n
  berth_count "$berth_leaf/../../pids.events.local" max
  berth_tree_refusals=$((berth_n - berth_refused))
  [ $((berth_kills + berth_refusals + berth_tree_refusals)) = 0 ] || berth_look=1
fi
if [ -n "$berth_look" ] || [ -s "$berth_dir/notices" ]; then
  # shellcheck source=shell/explain.sh
  [ -r "$berth_lib/explain.sh" ] && . "$berth_lib/explain.sh"
fi

# Without an end line the supervisor takes the call for killed and stops what it left, so a failure removes the file.
{
  { times && echo "end $berth_status${berth_told:+ told}${berth_signal:+ stopped}"; } >>"$berth_file" ||
    command -p rm -f "$berth_file"
} 2>/dev/null

case $berth_status:$berth_signal in
  129:HUP | 130:INT | 143:TERM) trap - "$berth_signal" && kill -s "$berth_signal" $$ ;;
esac
exit "$berth_status"
