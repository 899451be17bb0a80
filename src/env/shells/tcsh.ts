import { MAX_VARIABLE_BYTES } from '../limits.js';
import { END, inHome, OVERSIZED, type Script, type Shell } from './shell.js';

/** When `env` cannot be started, this finds the culprits in the builtin's listing. */
const NAME_OVERSIZED = `/^[A-Za-z_][A-Za-z0-9_]*=/ { name = $1; size = -1 } (size += length($0) + 1) > ${MAX_VARIABLE_BYTES} { print name; size = -1e9 }`;

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`).replace(/[!\n]/g, '\\$&')}'`;
}

/**
 * Tcsh takes `-l` only as its sole flag, and `-c` unsets the prompt by which an rc knows an interactive shell. So the
 * name `-tcsh` makes it a login shell, and the script sets a prompt and reads the files. An empty pair of quotes
 * keeps a word from being taken for an alias. Tcsh has no trace that keeps values out of an rc's redirections, so its
 * sourced files are found by reading them.
 */
function write({ answer }: Script): string {
  return `set prompt = '> ' histfile = /dev/null
if (-r /etc/csh.cshrc) source /etc/csh.cshrc
if (-r /etc/csh.login) source /etc/csh.login
set __berth_rc = "$HOME/.cshrc"
if (-r "$HOME/.tcshrc") set __berth_rc = "$HOME/.tcshrc"
if (-r "$__berth_rc") source "$__berth_rc"
if (-r "$HOME/.login") source "$HOME/.login"
""unalias *
unset noclobber savehist savedirs echo verbose
/usr/bin/env -0 ${END}=final >> ${quote(answer)} && kill -9 $$
set __berth_awk = '${NAME_OVERSIZED}'
set __berth_large = (\`printenv | (unsetenv *; /usr/bin/awk -F= $__berth_awk:q)\`)
unsetenv BERTH_PROBE $__berth_large
/usr/bin/env -0 "${OVERSIZED}=$__berth_large" ${END}=final >> ${quote(answer)}
kill -9 $$`;
}

export const tcsh: Shell = {
  names: /^t?csh$/,
  rcFile: '~/.tcshrc',
  startupFiles: (env) => ['/etc/csh.cshrc', '/etc/csh.login', ...inHome(env, '.tcshrc', '.cshrc', '.login')],
  invoke: (script) => ({ argv0: '-tcsh', args: ['-f', '-c', write(script)] }),
  rescueByInput: true,
  own: /^(HOST|HOSTTYPE|REMOTEHOST|VENDOR|OSTYPE|MACHTYPE|GROUP|NLSPATH)$/,
};
