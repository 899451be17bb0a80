# shellcheck shell=sh
# Each stand-in in the package sources this. It is a bridge to the call helper, which follows the stand-in's route.
berth_lib=${0%/*}/../../../shell
# shellcheck source=shell/helper.sh
[ -r "$berth_lib/helper.sh" ] && . "$berth_lib/helper.sh" && exec "$berth_helper" route "$0.route" -- "$@"
# PATH would lead back to the stand-in.
exec "$(command -pv "${0##*/}")" "$@"
