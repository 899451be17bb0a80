# Runs Berth with whichever Node and package are installed now, and stays harmless when there is none.
# shellcheck shell=sh disable=SC2154
# Setup puts $berth_node and $berth_entry above: where both were then.

berth_usable() {
  [ -f "$1" ] && [ -x "$1" ] || return 1
  case $(NODE_OPTIONS='' "$1" --version 2>/dev/null </dev/null) in
    v[2-9][0-9].* | v[1-9][0-9][0-9].*) berth_node=$1 ;;
    *) return 1 ;;
  esac
}

berth_find_node() {
  # A Node that lost a shared library in an upgrade is still there, so even the recorded one has to answer.
  berth_usable "$berth_node" && return
  for berth_candidate in "$(command -v node)" /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node \
    "${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin/node \
    "$HOME"/.local/share/fnm/node-versions/*/installation/bin/node \
    "$HOME/Library/Application Support"/fnm/node-versions/*/installation/bin/node \
    "$HOME"/.local/share/mise/installs/node/*/bin/node \
    "$HOME"/.asdf/installs/nodejs/*/bin/node \
    "$HOME"/.volta/tools/image/node/*/bin/node; do
    berth_usable "$berth_candidate" && return
  done
  return 1
}

berth_start() {
  # NODE_OPTIONS is meant for the user's programs, and may crash Berth's Node. Berth puts it back once it has started.
  if [ -n "${NODE_OPTIONS-}" ]; then
    export BERTH_NODE_OPTIONS="$NODE_OPTIONS"
    unset NODE_OPTIONS
  fi
  # Node forgets that SIGHUP was ignored, and `berth run` knows `nohup` by a variable that sh may have overwritten.
  if [ "${2-}" = run ] && { /bin/sh -c 'kill -s HUP $$'; } 2>/dev/null; then
    exec /usr/bin/env _=nohup "$berth_node" "$@"
  fi
  exec "$berth_node" "$@"
}

if ! berth_find_node; then
  berth_missing='Node 20 or later'
else
  for berth_candidate in "$berth_entry" "${berth_node%/*}/../lib/node_modules/berth-supervisor/dist/berth.cjs"; do
    [ -r "$berth_candidate" ] && berth_start "$berth_candidate" "$@"
  done
  # npm links the command to the script, so this finds a package that was installed somewhere new.
  berth_candidate=$(command -v berth) && IFS= read -r berth_line <"$berth_candidate" &&
    [ "$berth_line" = '#!/usr/bin/env node' ] && berth_start "$berth_candidate" "$@"
  berth_missing='the berth-supervisor package'
fi

berth_line="berth: can't find $berth_missing, so this session is not supervised. Install it, then run: berth setup"
# Agents show a hook's standard error only when the hook fails.
if [ "${BERTH_REPORT_MISSING-}" = json ]; then echo "{\"systemMessage\":\"$berth_line\"}"; else echo "$berth_line" >&2; fi
case ${1-} in
  hook) exit 0 ;;
  run)
    while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
    [ $# -gt 1 ] && shift && exec "$@"
    ;;
esac
exit 127
