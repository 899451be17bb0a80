# Runs Berth with whichever Node and package are installed now, and stays harmless when there is none.
# shellcheck shell=sh disable=SC2154
# Setup puts $berth_node and $berth_entry above, which are where both were then, and $berth_uninstaller.
# $berth_caller is "user" in the copy beside the launchers, and "agent" in the one that hooks and launchers run.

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

# Starts the package whose `berth` command is on PATH, if there is one.
berth_start_from_path() {
  berth_rest=${PATH-}:
  while [ -n "$berth_rest" ]; do
    berth_directory=${berth_rest%%:*}
    berth_rest=${berth_rest#*:}
    berth_candidate=$berth_directory/berth
    case $berth_candidate in /berth | [!/]* | */.local/share/berth/bin/berth) continue ;; esac
    berth_line=
    [ -f "$berth_candidate" ] && [ -r "$berth_candidate" ] && IFS= read -r berth_line <"$berth_candidate"
    case $berth_line in
      # npm links the command to the script.
      '#!/usr/bin/env node') berth_start "$berth_candidate" "$@" ;;
      # pnpm writes a script that names it, relative to the script's own folder.
      '#!/bin/sh')
        berth_line='/dist.berth[.]cjs/{s|.*"[$][a-z_]*["/'\'']*\(.*/dist/berth[.]cjs\).*|\1|p;q;}'
        berth_line=$(command -p sed -n "$berth_line" "$berth_candidate")
        [ -f "$berth_directory/$berth_line" ] && berth_start "$berth_directory/$berth_line" "$@"
        ;;
    esac
  done
}

berth_next='Install it, then run: berth setup'
if ! berth_find_node; then
  berth_missing='Node 20 or later'
else
  # The user expects the package that they installed last, which may be under another Node than the recorded one.
  [ "$berth_caller" = user ] && berth_start_from_path "$@"
  for berth_candidate in "$berth_entry" "${berth_node%/*}/../lib/node_modules/berth-supervisor/dist/berth.cjs"; do
    [ -r "$berth_candidate" ] && berth_start "$berth_candidate" "$@"
  done
  berth_start_from_path "$@"
  berth_missing='the berth-supervisor package'
  if [ -r "$berth_uninstaller" ]; then
    [ "${1-}" = uninstall ] && shift && berth_start "$berth_uninstaller" "$@"
    berth_next='Install it again, or remove the rest of Berth with: ~/.local/share/berth/berth uninstall'
  fi
fi

case ${1-} in
  hook | run) berth_line="berth: can't find $berth_missing, so this session is not supervised. $berth_next" ;;
  *) berth_line="berth: can't find $berth_missing. $berth_next" ;;
esac
# Agents show a hook's standard error only when the hook fails.
if [ "$*" = 'hook claude start' ]; then echo "{\"systemMessage\":\"$berth_line\"}"; else echo "$berth_line" >&2; fi
# With this empty plan, a launcher starts its agent as it is.
[ "${1-} ${2-}" != 'hook launch' ] || echo version=2
case ${1-} in
  hook) exit 0 ;;
  run)
    while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
    [ $# -gt 1 ] && shift && exec "$@"
    ;;
esac
exit 127
