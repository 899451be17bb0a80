import { join } from 'node:path';
import { shellQuote } from '../../system/printable.js';
import { BEFORE_PROMPT, END, inHome, RAN, RESCUE_ALIASES, type Script, type Shell, TRACED } from './shell.js';

const FILES = ['zshenv', 'zprofile', 'zshrc', 'zlogin'];

/**
 * Runs what a first prompt would: the precmd hooks, and the queue of zsh-defer, which otherwise waits for the line
 * editor. Hooks that only draw a prompt are left out, and so are direnv's and mise's, which are asked for each project.
 * No hook may write the user's history. Work that is still scheduled after this, as zinit's is, can't be waited for.
 */
const FIRST_PROMPT = `unhash -f builtin 2>/dev/null || :
builtin setopt unset
__berth_end=final __berth_skipped='(*_p9k_*|*gitstatus*|prompt_*|*starship*|_omp_*|_direnv_hook|_mise_hook*)'
precmd_functions=("\${(@)precmd_functions:#\${~__berth_skipped}}")
__berth_waiting() {
  builtin emulate -L zsh
  __berth_handlers=(\${(f)"$(builtin zle -F 2>/dev/null)"})
  __berth_handlers=(\${__berth_handlers:#\${~__berth_skipped}})
  __berth_deferred=\${\${\${(M)__berth_handlers:#* _zsh-defer-resume}% *}##* }
  (($#__berth_handlers + $#zsh_scheduled_events))
}
if __berth_waiting || [[ -n \${functions[precmd]}\${precmd_functions[*]} ]]; then
  (__berth_report ${BEFORE_PROMPT})
  HISTFILE=/dev/null
  function fc { : }
  for __berth_hook in precmd "\${precmd_functions[@]}"; do
    if [[ -n \${functions[$__berth_hook]} ]]; then "$__berth_hook" || :; fi
  done
  while __berth_waiting && [[ -n $__berth_deferred ]]; do _zsh-defer-resume $__berth_deferred || :; done
  if __berth_waiting; then __berth_end=${BEFORE_PROMPT}; fi
fi`;

/**
 * Xtrace would follow an rc's redirections of stderr into log files and captured values, so a DEBUG trap names each
 * file that runs. It also expands the operands of `source` and of file tests, where that can have no side effect, to
 * catch files that are missing. SOURCE_TRACE adds files without commands, and is off where stderr may be captured.
 * The trap passes over compinit, which runs tens of thousands of commands.
 *
 * `-f` leaves only the system's zshenv to zsh, and the script reads the rest in zsh's order. A caller's ZDOTDIR that
 * ~/.zshenv itself exported would hide that file, so it is dropped. Zsh parses the whole script before it runs any of
 * it, which keeps the rc's aliases out.
 */
function write({ answer, trace, rescue }: Script): string {
  const sources = FILES.flatMap((name) => [
    name === 'zshenv'
      ? ''
      : `[[ -o rcs && -o globalrcs && -r $__berth_etc/${name} ]] && builtin . $__berth_etc/${name}`,
    `[[ -o rcs && -r \${ZDOTDIR:-$HOME}/.${name} ]] && builtin . "\${ZDOTDIR:-$HOME}/.${name}"`,
  ]);
  return `__berth_report() {
  unhash -f builtin TRAPDEBUG TRAPEXIT TRAPZERR 2>/dev/null || :
  builtin trap - DEBUG ZERR
  builtin emulate -LR zsh
  builtin zmodload zsh/parameter
  {
    for __berth_name in \${(k)parameters[(R)*-export*]}; do
      builtin printf '%s=%s\\0' "$__berth_name" "\${(P)__berth_name}"
    done
    builtin printf '${END}=%s\\0' "$1"
  } >>${shellQuote(answer)}
}
__berth_at= __berth_etc=/etc
[[ -e /etc/zsh/zshenv || -e /etc/zsh/zprofile || -e /etc/zsh/zshrc ]] && __berth_etc=/etc/zsh
[[ -r ~/.zshenv && $(<~/.zshenv) == *ZDOTDIR=* ]] && unset ZDOTDIR
${rescue ? RESCUE_ALIASES : ''}
zmodload zsh/parameter
setopt rcs
__berth_ran() {
  builtin emulate -L zsh
  [[ -f $1 ]] && builtin print -r -- "${RAN} \${1:a}" >>${shellQuote(trace)}
}
__berth_operands() {
  builtin emulate -L zsh
  builtin local __berth_word __berth_verb
  (($#ZSH_DEBUG_CMD < 400)) || builtin return 0
  0=$1
  builtin shift
  for __berth_word in \${(z)ZSH_DEBUG_CMD}; do
    if [[ $__berth_verb == (source|.|-[efrs]) && $__berth_word != *[\\\`\\(\\[=?]* ]]; then
      { builtin print -r -- "$__berth_verb \${(qq)\${(Q)\${(e)__berth_word}}}" >>${shellQuote(trace)} } always { TRY_BLOCK_ERROR=0 }
    fi
    __berth_verb=$__berth_word
  done
}
trap '[[ $0 == compinit || $0 == compdump || $0 == compaudit ]] || {
if [[ $ZSH_SUBSHELL$ZSH_EVAL_CONTEXT != "$__berth_at" ]]; then
  __berth_at=$ZSH_SUBSHELL$ZSH_EVAL_CONTEXT
  [[ $ZSH_SUBSHELL == 0 ]] || builtin unsetopt sourcetrace
  [[ $__berth_at == *:file:trap ]] && __berth_ran "\${(%):-%x}"
fi
case $ZSH_DEBUG_CMD in *-[efrs]" "* | *"source "* | *". "*) __berth_operands "$0" "$@" || : ;; esac
}' DEBUG
exec 2>>${shellQuote(trace)}
setopt sourcetrace
${sources.join('\n')}
${FIRST_PROMPT}
__berth_at=
[[ -n $__berth_at ]] && builtin print '${TRACED}' >>${shellQuote(trace)}
__berth_report $__berth_end
builtin kill -9 $$`;
}

export const zsh: Shell = {
  names: /^zsh[-\d.]*$/,
  rcFile: '~/.zshrc',
  startupFiles: (env) =>
    FILES.flatMap((name) => [
      `/etc/${name}`,
      `/etc/zsh/${name}`,
      ...inHome(env, `.${name}`),
      ...(env.ZDOTDIR ? [join(env.ZDOTDIR, `.${name}`)] : []),
    ]),
  invoke: (script) => ({ args: ['-f', '-l', '-i', '-c', write(script)] }),
};
