# shellcheck shell=sh disable=SC2154
# For scripts of the first release, which source this to run "$@" as a call. It returns if there is no helper.
# shellcheck source=shell/helper.sh
[ -r "$berth_lib/helper.sh" ] && . "$berth_lib/helper.sh" && exec "$berth_helper" call "$@"
