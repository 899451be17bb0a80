# shellcheck shell=sh disable=SC2154
# A call that the first release started before an upgrade sources this as it ends.
trap '' PIPE
berth_told=
NODE_OPTIONS='' "${BERTH_NODE:-node}" "$berth_lib/../dist/explain.cjs" "$berth_file" "$berth_leaf" berth-helper &&
  berth_told=1
echo "end $berth_status${berth_told:+ told}${berth_signal:+ stopped}" 2>/dev/null >>"$berth_file" || return 0
exit "$berth_status"
