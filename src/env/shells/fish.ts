import { configHome, dataHome, END, type Script, type Shell, TRACED } from './shell.js';

function quote(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}

/** Inside quotes fish joins a list as it does for export: PATH-like names with colons, others with spaces. */
function write({ answer, trace }: Script): string {
  return `builtin test -n "$fish_trace"; and builtin printf '\\n${TRACED}\\n' >>${quote(trace)}
set --erase --global fish_trace
begin
  for __berth_name in (set --names --export)
    builtin printf '%s=%s\\0' $__berth_name "$$__berth_name"
  end
  builtin printf '${END}=final\\0'
end >>${quote(answer)}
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
