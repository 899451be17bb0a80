/** How each supported shell says what the scenarios need. */
export interface Dialect {
  name: string;
  program: string;
  /** The name to start the program by, where that decides what it is. */
  as?: string;
  rc: string;
  extension: string;
  set(name: string, value: string): string;
  /** From the output of a line of sh. */
  setFrom(name: string, line: string): string;
  prependPath(directory: string): string;
  source(path: string): string;
  /** Through a path that only running the shell can tell. */
  sourceComputed(path: string): string;
  sourceIfPresent?(path: string): string;
  sourceAll?(directory: string): string;
  /** Runs a line of sh, which may hold no single quote. */
  sh(line: string): string;
  exec?(command: string): string;
  ifInteractive(code: string): string;
  /** Reads stdin and the terminal, prints on exit, redirects and redefines whatever it can. */
  mischief: string;
}

const single = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

const posix = {
  rc: '.profile',
  extension: '.sh',
  set: (name, value) => `export ${name}=${single(value)}`,
  setFrom: (name, line) => `export ${name}="$(/bin/sh -c '${line}')"`,
  prependPath: (directory) => `export PATH='${directory}':"$PATH"`,
  source: (path) => `. '${path}'`,
  sourceComputed: (path) => `. "$(echo '${path}')"`,
  sourceIfPresent: (path) => `if [ -f '${path}' ]; then . '${path}'; fi`,
  sourceAll: (directory) => `for f in '${directory}'/*.sh; do [ -r "$f" ] && . "$f"; done`,
  sh: (line) => `/bin/sh -c '${line}'`,
  exec: (command) => `exec ${command}`,
  ifInteractive: (code) => `case $- in *i*) ;; *) return ;; esac\n${code}`,
  mischief: `read answer; [ "$answer" ] && export ANSWERED=1
( read answer </dev/tty )
trap 'echo FAKE=2' EXIT
env() { echo FAKE=3; }; printf() { echo FAKE=4; }; kill() { :; }
alias env=false printf=false set=false unset=false
exec >"$HOME/stdout.log" 2>"$HOME/stderr.log" 3>"$HOME/3.log" 9>"$HOME/9.log"
IFS=A; \\set -C -u`,
};
const beyondPosix = `builtin() { echo FAKE=5; }; command() { echo FAKE=6; }; compgen() { echo FAKE; }\n${posix.mischief}`;

export const SHELLS: Dialect[] = [
  { ...posix, name: 'bash', program: 'bash', rc: '.bashrc', mischief: beyondPosix },
  {
    ...posix,
    name: 'zsh',
    program: 'zsh',
    rc: '.zshrc',
    sourceAll: (directory) => `for f in '${directory}'/*.sh(N); do source $f; done`,
    mischief: `setopt ksh_arrays sh_word_split\n${beyondPosix}`,
  },
  { ...posix, name: 'dash', program: 'dash' },
  { ...posix, name: 'busybox', program: 'busybox', as: 'ash' },
  { ...posix, name: 'ksh', program: 'ksh', rc: '.kshrc' },
  { ...posix, name: 'mksh', program: 'mksh', rc: '.mkshrc' },
  {
    name: 'fish',
    program: 'fish',
    rc: '.config/fish/config.fish',
    extension: '.fish',
    set: (name, value) => `set -gx ${name} '${value.replace(/[\\']/g, '\\$&')}'`,
    setFrom: (name, line) => `set -gx ${name} (/bin/sh -c '${line.replaceAll('\\', '\\\\')}')`,
    prependPath: (directory) => `set -gx PATH '${directory}' $PATH`,
    source: (path) => `source '${path}'`,
    sourceComputed: (path) => `source (echo '${path}')`,
    sourceIfPresent: (path) => `test -f '${path}'; and source '${path}'`,
    sourceAll: (directory) => `for f in '${directory}'/*.fish; source $f; end`,
    sh: posix.sh,
    exec: posix.exec,
    ifInteractive: (code) => `if status is-interactive; and status is-login\n${code}\nend`,
    mischief: `read answer; and set -gx ANSWERED 1
read answer </dev/tty
function bye --on-event fish_exit; echo FAKE=2; end
function env; echo FAKE=3; end; function printf; echo FAKE=4; end`,
  },
  {
    name: 'tcsh',
    program: 'tcsh',
    rc: '.tcshrc',
    extension: '.csh',
    set: (name, value) => `setenv ${name} ${single(value).replace(/[!\n]/g, '\\$&')}`,
    setFrom: (name, line) => `setenv ${name} "\`/bin/sh -c '${line}'\`"`,
    prependPath: (directory) => `setenv PATH '${directory}':"$PATH"`,
    source: (path) => `source '${path}'`,
    sourceComputed: (path) => `source \`echo '${path}'\``,
    sourceIfPresent: (path) => `if (-f '${path}') source '${path}'`,
    sourceAll: (directory) => `set nonomatch\nforeach f ('${directory}'/*.csh)\nif (-r "$f") source "$f"\nend`,
    sh: posix.sh,
    exec: posix.exec,
    ifInteractive: (code) => `if ($?prompt && $?loginsh) then\n${code}\nendif`,
    mischief: `set answer = "$<"
if ("$answer" != "") setenv ANSWERED 1
alias env 'echo FAKE=3'; alias /usr/bin/env 'echo FAKE=4'; alias kill 'echo FAKE=5'
set noclobber`,
  },
  {
    name: 'nushell',
    program: 'nu',
    rc: '.config/nushell/config.nu',
    extension: '.nu',
    set: (name, value) => `$env.${name} = r##'${value}'##`,
    setFrom: (name, line) => `$env.${name} = (^/bin/sh -c '${line}' | complete | get stdout | str trim)`,
    prependPath: (directory) => `$env.PATH = ($env.PATH | prepend '${directory}')`,
    source: (path) => `source '${path}'`,
    sourceComputed: (path) => `source (['${path}'] | path join)`,
    sh: (line) => `^/bin/sh -c '${line}'`,
    exec: posix.exec,
    ifInteractive: (code) => `if $nu.is-interactive and $nu.is-login {\n${code}\n}`,
    mischief: `try { input }\ndef env [] { print FAKE=3 }\nalias save = print\ndef each [x] { print FAKE=4 }`,
  },
  {
    name: 'PowerShell',
    program: 'pwsh',
    rc: '.config/powershell/profile.ps1',
    extension: '.ps1',
    set: (name, value) => `$env:${name} = '${value.replaceAll("'", "''")}'`,
    setFrom: (name, line) => `$env:${name} = /bin/sh -c '${line}'`,
    prependPath: (directory) => `$env:PATH = '${directory}:' + $env:PATH`,
    source: (path) => `. '${path}'`,
    sourceComputed: (path) => `. (echo '${path}')`,
    sourceIfPresent: (path) => `if (Test-Path '${path}') { . '${path}' }`,
    sh: posix.sh,
    exec: (command) => `Switch-Process ${command}`,
    ifInteractive: (code) => code,
    mischief: `if ([Console]::In.ReadLine()) { $env:ANSWERED = 1 }
function Write-Output { 'FAKE=3' }; function Get-ChildItem { 'FAKE=4' }
Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'`,
  },
];

export const BASH = SHELLS[0];
export const ZSH = SHELLS[1];
