import { shellQuote } from '../../system/printable.js';
import { MAX_VARIABLE_BYTES } from '../limits.js';
import { END, inHome, OVERSIZED, RAN, RESCUE_ALIASES, type Script, type Shell, TRACED } from './shell.js';

/**
 * The script reads the start-up files itself, behind an alias that names each sourced file. No builtin lists the
 * environment in a form that all these shells share, so `env` does, and when it cannot be started the variables that
 * are too large are named and dropped.
 */
function write({ answer, trace, rescue, env }: Script): string {
  return `__berth_report() {
  set +eux -f
  unset -f printf kill
  IFS=' \t\n'
  {
    /usr/bin/env -0 "${END}=$1" || {
      for __berth_word in $(export -p); do
        __berth_word=\${__berth_word%%=*}
        case $__berth_word in '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
        eval "__berth_size=\\\${#$__berth_word}"
        case $((__berth_size + \${#__berth_word} + 1 > ${MAX_VARIABLE_BYTES})) in 0) continue ;; esac
        unset "$__berth_word"
        printf '${OVERSIZED}=%s\\0' "$__berth_word"
      done
      /usr/bin/env -0 "${END}=$1"
    }
  } >>${shellQuote(answer)}
}
__berth_source() {
  __berth_file=$1
  shift
  case $__berth_file in /*) __berth_base= ;; *) __berth_base=$PWD/ ;; esac
  command printf '${RAN} %s\\n' "$__berth_base$__berth_file" >>${shellQuote(trace)}
  command . "$__berth_file" "$@"
}
__berth_finish() {
  case $(alias .) in *__berth_source*) command printf '${TRACED}\\n' >>${shellQuote(trace)} ;; esac
  __berth_report final
  kill -9 $$
}
${env.ENV ? 'ENV=$BERTH_PROBE_ENV' : 'unset ENV'}
${rescue ? RESCUE_ALIASES : ''}
command -v source >/dev/null && alias source=__berth_source
alias .=__berth_source
\\test -r /etc/profile && __berth_source /etc/profile
\\test -r "$HOME/.profile" && __berth_source "$HOME/.profile"
case \${KSH_VERSION-} in *MIRBSD*) __berth_rc=$HOME/.mkshrc ;; ?*) __berth_rc=$HOME/.kshrc ;; *) __berth_rc= ;; esac
\\eval "__berth_rc=\\"\${ENV:-\\$__berth_rc}\\""
\\test -r "$__berth_rc" && __berth_source "$__berth_rc"
__berth_finish`;
}

export const sh: Shell = {
  names: /^(sh|dash|ash|[mol]?ksh(93)?)$/,
  rcFile: '~/.profile',
  startupFiles: (env) => [
    '/etc/profile',
    ...inHome(env, '.profile', '.kshrc', '.mkshrc'),
    ...(env.ENV ? [env.ENV] : []),
  ],
  invoke: (script) => ({
    args: ['-i', '-c', write(script)],
    env: { ENV: '/dev/null', HISTFILE: '/dev/null', BERTH_PROBE_ENV: script.env.ENV ?? '' },
  }),
  own: /^(A__z|_AST_FEATURES)$/,
  untraced: /^(\\|command )/,
};
