# shellcheck shell=bash disable=SC2016,SC2034,SC2153
# A call's bash reads this as BASH_ENV, and its zsh through ZDOTDIR. It reads the user's own file in their place, and
# then puts Berth's stand-ins back at the front of PATH. Nothing that the shell starts sees it.

berth_start_up=$BERTH_START_UP
if [ -n "${ZSH_VERSION-}" ]; then
  unset ZDOTDIR
  [ -z "${BERTH_OWN_ZDOTDIR+set}" ] || export ZDOTDIR=$BERTH_OWN_ZDOTDIR
  unset BERTH_START_UP BERTH_OWN_ZDOTDIR
  berth_own=${ZDOTDIR:-${HOME-}}/.zshenv
else
  unset BASH_ENV
  [ -z "${BERTH_OWN_BASH_ENV+set}" ] || export BASH_ENV=$BERTH_OWN_BASH_ENV
  unset BERTH_START_UP BERTH_OWN_BASH_ENV
  # bash expands the value as it would between double quotes.
  berth_own=${BASH_ENV-}
  eval "berth_own=\"${berth_own//\"/\\\"}\""
fi
# shellcheck source=/dev/null
[ ! -r "$berth_own" ] || source "$berth_own"

berth_front='PATH=${BERTH_STAND_INS-}${PATH/"${BERTH_STAND_INS-}"/}'
eval "$berth_front"

# A login zsh has yet to read its profiles. This trap waits for the first command after them, and removes itself.
if [ -n "${ZSH_VERSION-}" ] && [[ -o login ]]; then
  # shellcheck disable=SC2064
  trap "case \$ZSH_EVAL_CONTEXT in cmdarg*) $berth_front; trap - DEBUG ;; esac" DEBUG
fi

# Codex's script loads a snapshot of a login shell, and then execs a second shell, which needs all of this again.
case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
  __CODEX_SNAPSHOT_*)
    eval "function exec { $berth_front"'
      case $1 in
        */bash) export BERTH_START_UP=$berth_start_up ${BASH_ENV+"BERTH_OWN_BASH_ENV=$BASH_ENV"} BASH_ENV=\$BERTH_START_UP/start-up.sh ;;
        */zsh) export BERTH_START_UP=$berth_start_up ${ZDOTDIR+"BERTH_OWN_ZDOTDIR=$ZDOTDIR"} ZDOTDIR=$berth_start_up ;;
      esac
      builtin exec "$@"
    }'
    ;;
  *) unset berth_start_up ;;
esac
unset berth_own berth_front
