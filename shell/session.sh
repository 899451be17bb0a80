# shellcheck shell=sh disable=SC2154
# The Claude Code prefix that the first release installed sources this and calls the function, which hands over to the
# helper for good. Berth then replaces that prefix.
berth_find_session() {
  # shellcheck source=shell/helper.sh
  [ -r "$berth_lib/helper.sh" ] && . "$berth_lib/helper.sh" || return 0
  exec "$berth_helper" route "$berth_lib/../integrations/claude/berth-prefix.route" \
    "berth_command=$berth_command" "berth_root=$berth_root" -- "$berth_script"
}
