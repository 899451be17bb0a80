# shellcheck shell=sh
# The Claude Code prefix that the first release installed wraps no call unless this file exists. See session.sh.
