# shellcheck shell=bash disable=SC2154
# Read at start-up by each bash (as BASH_ENV) and zsh (through ZDOTDIR) that Codex starts. A call's shell reads it
# twice: first to start again under the call wrapper, then to take Berth's traces out of the environment.
# Codex has applied its rules to the command by then, and the command's text is never changed.

if [ -n "${ZSH_VERSION-}" ]; then
  berth_shell=$ZSH_ARGZERO berth_script=${ZSH_EXECUTION_STRING-} berth_login=
  [[ -o login ]] && berth_login=l
else
  berth_shell=$BASH berth_script=${BASH_EXECUTION_STRING-} berth_login=
  shopt -q login_shell && berth_login=l
fi

# Codex's hooks and its snapshot of the login shell have no call id.
if [ -n "${CODEX_TOOL_CALL_ID-}" ] && [ -n "$berth_script" ]; then
  if [ -z "${BERTH_CODEX_WRAPPED-}" ] && [ -x "$BERTH_CODEX/../../shell/berth-shell" ]; then
    # bash has read the login files already, and zsh has not.
    export BERTH_CODEX_WRAPPED=${berth_login:--} BERTH_REAL_SHELL=$berth_shell
    exec "$BERTH_CODEX/../../shell/berth-shell" "-${ZSH_VERSION:+$berth_login}c" "$berth_script"
  fi
  # The session has the login environment, merged under the user's policy. Codex's own import would override it.
  if [ -n "${BERTH_CODEX_PATH-}" ]; then
    if [ -n "$berth_login" ] || [ "${BERTH_CODEX_WRAPPED-}" = l ]; then
      PATH=$BERTH_CODEX_PATH
      [ -z "${ZSH_VERSION-}" ] || unsetopt rcs
    fi
    case $berth_script in
      __CODEX_SNAPSHOT_*) eval 'function . { case $1 in */shell_snapshots/*) ;; *) source "$@" ;; esac; }' ;;
    esac
  fi
fi

berth_path=:${PATH-}:
berth_path=${berth_path//:"$BERTH_CODEX"\/bin:/:}
berth_path=${berth_path#:}
PATH=${berth_path%:}

unset BASH_ENV ZDOTDIR
[ -z "${BERTH_CODEX_BASH_ENV+set}" ] || export BASH_ENV=$BERTH_CODEX_BASH_ENV
[ -z "${BERTH_CODEX_ZDOTDIR+set}" ] || export ZDOTDIR=$BERTH_CODEX_ZDOTDIR
unset BERTH_CODEX BERTH_CODEX_{BASH_ENV,ZDOTDIR,PATH,BWRAP,WRAPPED,TOLD} berth_{shell,script,login,path}

# What the shell would have read in place of this file.
# shellcheck source=/dev/null
if [ -n "${ZSH_VERSION-}" ]; then
  [ ! -r "${ZDOTDIR:-$HOME}/.zshenv" ] || source "${ZDOTDIR:-$HOME}/.zshenv"
elif [ -r "${BASH_ENV-}" ]; then
  source "$BASH_ENV"
fi
