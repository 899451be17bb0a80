import { shellQuote } from '../../system/printable.js';
import { BEFORE_PROMPT, END, inHome, RAN, RESCUE_ALIASES, type Script, type Shell, TRACED } from './shell.js';

/**
 * The script reads the start-up files itself, to have tracing on from their first line and to read `.bashrc` even when
 * no profile does. A function in place of `source` would make each `declare` local, so two other traces are used. The
 * DEBUG trap names each file that runs. Xtrace also shows files that are empty or only looked for, but it holds
 * values, so it is used only where it has a descriptor of its own, from bash 4.1.
 *
 * PROMPT_COMMAND runs once, as before a first prompt, but it must not write the user's history. Direnv and mise are
 * asked for each project, so their hooks are left out.
 *
 * In POSIX mode `unset` is found before a function of that name, which frees `builtin` and so everything else.
 */
function write({ answer, trace, rescue }: Script): string {
  return `__berth_report() {
  POSIXLY_CORRECT=1
  unset -f builtin
  unset POSIXLY_CORRECT
  builtin trap - DEBUG RETURN ERR EXIT
  builtin set +euxf
  builtin enable printf compgen kill
  IFS=$'\\n'
  {
    if __berth_names=$(builtin compgen -e); then
      for __berth_name in $__berth_names; do
        [[ $__berth_name == IFS ]] || builtin printf '%s=%s\\0' "$__berth_name" "\${!__berth_name}"
      done
      builtin printf '${END}=%s\\0' "$1"
    else
      /usr/bin/env -0 "${END}=$1"
    fi
  } >>${shellQuote(answer)}
}
__berth_ran() {
  __berth_file=$1
  [[ -f $1 ]] || builtin return 0
  [[ $1 -ef ~/.bashrc ]] && __berth_bashrc=1
  [[ $1 == /* ]] || builtin set -- "$PWD/$1"
  builtin printf '\\n${RAN} %s\\n' "$1" >>${shellQuote(trace)}
}
__berth_prompt() {
  [[ -n \${PROMPT_COMMAND[*]-} ]] || return 0
  (__berth_report ${BEFORE_PROMPT})
  HISTFILE=/dev/null
  history() { :; }
  _direnv_hook() { :; }
  _mise_hook() { :; }
  for __berth_hook in "\${PROMPT_COMMAND[@]}"; do eval "$__berth_hook"; done
}
__berth_finish() {
  [[ $__berth_file != untraced ]] && builtin printf '\\n${TRACED}\\n' >>${shellQuote(trace)}
  [[ $- == *x* && \${BASH_XTRACEFD-} == 187 ]] && builtin printf '\\n${TRACED}\\n' >&187
  __berth_report final
  builtin kill -9 $$
}
__berth_file= __berth_bashrc= HISTFILE=/dev/null
for __berth_profile in ~/.bash_profile ~/.bash_login ~/.profile; do [[ -r $__berth_profile ]] && break; done
${rescue ? RESCUE_ALIASES : ''}
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)); then
  \\exec 187>>${shellQuote(trace)}
  BASH_XTRACEFD=187
  set -x
fi
set -T
trap '[[ \${BASH_SOURCE-} == "$__berth_file" ]] || __berth_ran "\${BASH_SOURCE-}" "$_"' DEBUG
[[ -r /etc/profile ]] && \\. /etc/profile
[[ -r $__berth_profile ]] && \\. "$__berth_profile"
[[ -z $__berth_bashrc && -r ~/.bashrc ]] && \\. ~/.bashrc
__berth_prompt
__berth_file=untraced
__berth_finish`;
}

export const bash: Shell = {
  names: /^r?bash[-\d.]*$/,
  rcFile: '~/.bashrc',
  startupFiles: (env) => ['/etc/profile', ...inHome(env, '.bash_profile', '.bash_login', '.profile', '.bashrc')],
  invoke: (script) => ({ args: ['--noprofile', '--norc', '-l', '-i', '-c', write(script)] }),
};
