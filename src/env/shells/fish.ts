import { BEFORE_PROMPT, configHome, dataHome, END, type Script, type Shell, TRACED } from './shell.js';

function quote(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}

function report(kind: string, answer: string): string {
  return `begin
  for __berth_name in (set --names --export)
    builtin printf '%s=%s\\0' $__berth_name "$$__berth_name"
  end
  builtin printf '${END}=${kind}\\0'
end >>${quote(answer)}`;
}

/**
 * Inside quotes fish joins a list as it does for export: PATH-like names with colons, others with spaces.
 *
 * The handlers of the first prompt run too, except fish's own, which set up the terminal, and those of direnv and mise,
 * which are asked for each project.
 */
function write({ answer, trace }: Script): string {
  return `set --global __berth_trace $fish_trace
set --erase --global fish_trace
${report(BEFORE_PROMPT, answer)}
functions --erase __fish_on_interactive __direnv_export_eval __mise_env_eval
set --global fish_history ''
set --global fish_trace $__berth_trace
emit fish_prompt
builtin test -n "$fish_trace"; and builtin printf '\\n${TRACED}\\n' >>${quote(trace)}
set --erase --global fish_trace
${report('final', answer)}
exec /bin/sh -c :`;
}

export const fish: Shell = {
  names: /^fish$/,
  rcFile: '~/.config/fish/config.fish',
  startupFiles: (env) => [
    ...[configHome(env), '/etc', '/usr/local/etc', '/opt/homebrew/etc'].flatMap((dir) => [
      `${dir}/fish/config.fish`,
      `${dir}/fish/conf.d/*.fish`,
    ]),
    ...[dataHome(env), '/usr/share', '/usr/local/share', '/opt/homebrew/share'].map(
      (dir) => `${dir}/fish/vendor_conf.d/*.fish`,
    ),
    // `set -Ux` exports a variable without touching any script.
    `${configHome(env)}/fish/fish_variables`,
  ],
  invoke: (script) => ({
    args: ['--debug-output', script.trace, '-l', '-i', '-c', write(script)],
    env: { fish_trace: '1' },
  }),
  rescueByInput: true,
  // Fish picks one when it starts without a locale.
  own: /^LC_CTYPE$/,
};
