# shellcheck shell=sh disable=SC2154
# Agents run a copy of the call helper directly. The scripts that source this file are bridges to it, for sessions that
# the first release started, and for a machine where no copy can be made.
# Source it with $berth_lib set to this folder. It sets $berth_helper, and fails if this package has none.
berth_system=$(command -p uname -sm 2>/dev/null || uname -sm)
berth_helper=$berth_lib/../dist/native/${berth_system% *}-${berth_system#* }/berth-call
[ -x "$berth_helper" ]
