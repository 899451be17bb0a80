# shellcheck shell=sh disable=SC2154,SC3067
# Source it, with $berth_lib set to this folder, to export the login environment of session $BERTH_SESSION.
# It does nothing for an agent that `berth run` started, which has that environment already.
berth_dir=${BERTH_STATE:-}/sessions/${BERTH_SESSION:-}
if [ -S "$berth_dir/environment" ]; then
  eval "$(command -p perl -t -C0 "$berth_lib/environment.pl" get "$berth_dir" 2>/dev/null </dev/null)"
elif [ -O "$berth_dir/environment" ]; then
  # Through `command`, a file that has just gone is not fatal.
  # shellcheck source=/dev/null
  command . "$berth_dir/environment" 2>/dev/null
fi
