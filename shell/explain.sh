# shellcheck shell=sh disable=SC2154,SC2034
# Sourced by finish.sh when a cap may have fired. It prints the line that ends the call's output, with no help from the
# supervisor where the kernel enforces the caps.

berth_size() {
  if [ "$1" -ge 1073741824 ]; then
    berth_n=$((($1 * 10 + 536870912) / 1073741824))
    berth_text="$((berth_n / 10)).$((berth_n % 10)) GiB"
  else
    berth_text="$((($1 + 524288) / 1048576)) MiB"
  fi
}

# berth_explain SUBJECT memory|tasks call|tree|total|machine LIMIT PEAK
berth_explain() {
  berth_limit="$4 processes and threads" berth_peak=$5 berth_what='task limit' berth_did='ran into'
  if [ "$2" = memory ]; then
    berth_size "$4" && berth_limit=$berth_text
    berth_size "$5" && berth_peak=$berth_text
    berth_what='memory limit' berth_did='was stopped at'
  fi
  berth_why="$berth_did the $3's $berth_what of $berth_limit"
  berth_next="The user can raise it with \`berth run --$3-$2\`, or limits.$3_$2 in Berth's config"
  case $3 in
    total)
      berth_why="$berth_did the $berth_what of $berth_limit for all trees together"
      berth_next="The user can raise it with limits.total_memory in Berth's config"
      ;;
    machine) berth_why='was killed because the machine ran out of memory' berth_next='Free some, then try again' ;;
  esac
  printf 'berth: %s %s (peak %s). %s.\n' "$1" "$berth_why" "$berth_peak" "$berth_next"
}

berth_number() {
  read -r berth_n 2>/dev/null <"$1" || berth_n=0
  case $berth_n in '' | *[!0-9]*) berth_n=0 ;; esac
}

# berth_from_kernel KIND SCOPE GROUP CONTROLLER
berth_from_kernel() {
  berth_number "$3/$4.max" && berth_value=$berth_n
  # Linux before 5.19 keeps no peak.
  berth_number "$berth_leaf/$4.peak" && berth_cap="$1 $2 $berth_value $((berth_n > 0 ? berth_n : berth_value))"
}

berth_cap=
while read -r berth_key berth_line; do
  [ "$berth_key" = cap ] && berth_cap=$berth_line
done 2>/dev/null <"$berth_file"

if [ -z "$berth_cap" ] && [ -n "$berth_leaf" ]; then
  berth_tree=$berth_leaf/../..
  berth_number "$berth_leaf/pids.peak" && berth_most=$berth_n
  berth_number "$berth_tree/pids.max" && berth_ceiling=$berth_n
  # Linux 6.1 counts a refused fork on the call that forked. 6.12 counts the tree's refusals on the tree alone, so
  # there a small call that succeeded is taken for a bystander.
  [ "$berth_status" = 0 ] && [ $((berth_most * 4)) -lt "$berth_ceiling" ] && berth_tree_refusals=0
  if [ "$berth_kills" != 0 ]; then
    berth_from_kernel memory machine "$berth_leaf" memory
    # The group whose limit was hit counts an `oom`. The innermost one wins.
    for berth_scope in total:../../.. tree:../.. call:.; do
      berth_count "$berth_leaf/${berth_scope#*:}/memory.events.local" oom
      [ "$berth_n" = 0 ] || berth_from_kernel memory "${berth_scope%:*}" "$berth_leaf/${berth_scope#*:}" memory
    done
  elif [ "$berth_refusals" != 0 ] && { [ "$berth_most" -ge "$berth_tasks" ] || [ "$berth_most" = 0 ]; }; then
    berth_from_kernel tasks call "$berth_leaf" pids
  elif [ $((berth_refusals + berth_tree_refusals)) != 0 ]; then
    berth_from_kernel tasks tree "$berth_tree" pids
  fi
  [ -z "$berth_cap" ] || echo "cap $berth_cap" 2>/dev/null >>"$berth_file"
fi

{
  # The command's last line may be unfinished.
  berth_break='
'
  # Renaming lets only one of several calls that end together take the notices.
  if [ -s "$berth_dir/notices" ] && command -p mv "$berth_dir/notices" "$berth_dir/notices.$$" 2>/dev/null; then
    printf %s "$berth_break" && berth_break=
    while read -r berth_kind berth_scope berth_value berth_most berth_line; do
      berth_explain "$berth_line" "$berth_kind" "$berth_scope" "$berth_value" "$berth_most"
    done <"$berth_dir/notices.$$"
    command -p rm -f "$berth_dir/notices.$$"
  fi
  if [ -n "$berth_cap" ]; then
    printf %s "$berth_break"
    # shellcheck disable=SC2086
    berth_explain 'this command' $berth_cap
    berth_told=1
  fi
} >&2
