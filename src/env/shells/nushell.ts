import { MAX_VARIABLE_BYTES } from '../limits.js';
import { configHome, dataHome, END, inHome, OVERSIZED, RAN, type Script, type Shell, TRACED } from './shell.js';

function quote(text: string): string {
  return `r###'${text}'###`;
}

/** Nushell's values are structured, so `env` reports what a program would get. It also lists each file it parsed. */
function write({ answer, trace }: Script): string {
  return `mut __berth_files = ''
for file in (view files) { $__berth_files += $"${RAN} ($file.filename)\\n" }
$"($__berth_files)${TRACED}\\n" o>> ${quote(trace)}
mut __berth_large = ''
for pair in ($env | transpose name value) {
  if (try { ($pair.name + $pair.value | str length) >= ${MAX_VARIABLE_BYTES} } catch { false }) {
    $__berth_large += $" ($pair.name)"
    hide-env $pair.name
  }
}
^/usr/bin/env -0 $"${OVERSIZED}=($__berth_large)" ${END}=final o>> ${quote(answer)}
exit`;
}

export const nushell: Shell = {
  names: /^nu$/,
  rcFile: 'config.nu',
  startupFiles: (env) => [
    ...[configHome(env), ...inHome(env, 'Library/Application Support')].flatMap((dir) =>
      ['env.nu', 'config.nu', 'login.nu', 'autoload/*.nu'].map((name) => `${dir}/nushell/${name}`),
    ),
    ...[dataHome(env), '/usr/share', '/usr/local/share'].map((dir) => `${dir}/nushell/vendor/autoload/*.nu`),
  ],
  // Unlike `-c`, `-e` reads the autoload directories.
  invoke: (script) => ({ args: ['--no-history', '-l', '-i', '-e', write(script)] }),
  rescueByInput: true,
  own: /^(NU_(VERSION|LOG_\w+)|LAST_EXIT_CODE|CMD_DURATION_MS|FILE_PWD|CURRENT_FILE|TRANSIENT_PROMPT_\w+)$/,
};
