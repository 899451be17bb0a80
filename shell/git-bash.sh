# shellcheck shell=sh disable=SC2154
# berth-shell sources this on Windows, where the helper keeps the call's file and Git Bash starts the command.
# It returns, having run nothing, if the call can't be supervised.
berth_helper=$berth_lib/../dist/native/Windows_NT-x86_64/berth-call.exe
read -r berth_pid <"/proc/$$/winpid"
berth_call=$("$berth_helper" start "$berth_pid" 2>/dev/null </dev/null) || return 0
if [ "$berth_call" != "${berth_call% asks}" ]; then
  berth_call=${berth_call% asks}
  "$berth_helper" wait "$berth_call" </dev/null
fi
BERTH_CALL=$berth_call "${BERTH_REAL_SHELL:-/bin/sh}" "$@"
berth_status=$?
"$berth_helper" end "$berth_call" "$berth_status" </dev/null
exit "$berth_status"
