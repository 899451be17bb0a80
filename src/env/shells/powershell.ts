import { configHome, END, inHome, RAN, type Script, type Shell, TRACED } from './shell.js';

function quote(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}

/** The script reads the profiles itself, with a hook in place that names each script that a command refers to. */
function write({ answer, trace }: Script): string {
  return `function __berth_send($path, $text) {
  $pipe = [IO.FileStream]::new($path, 'Open', 'Write', 'ReadWrite')
  $pipe.Write([Text.Encoding]::UTF8.GetBytes($text))
  $pipe.Dispose()
}
$global:__berth_files = [Collections.Generic.HashSet[string]]::new()
$ExecutionContext.InvokeCommand.PostCommandLookupAction = {
  param($name, $lookup)
  if ($lookup.Command.CommandType -eq 'ExternalScript') { [void]$global:__berth_files.Add($lookup.Command.Path) }
}
$__berth_hook = $ExecutionContext.InvokeCommand.PostCommandLookupAction
foreach ($__berth_kind in 'AllUsersAllHosts', 'AllUsersCurrentHost', 'CurrentUserAllHosts', 'CurrentUserCurrentHost') {
  if (-not [IO.File]::Exists($PROFILE.$__berth_kind)) { continue }
  [void]$__berth_files.Add($PROFILE.$__berth_kind)
  try { . $PROFILE.$__berth_kind } catch {}
}
$__berth_text = -join @(foreach ($__berth_file in $__berth_files) { "${RAN} $__berth_file\`n" })
if ($ExecutionContext.InvokeCommand.PostCommandLookupAction -eq $__berth_hook) { $__berth_text += "${TRACED}\`n" }
__berth_send ${quote(trace)} $__berth_text
$__berth_text = -join @(foreach ($__berth_pair in [Environment]::GetEnvironmentVariables().GetEnumerator()) { "$($__berth_pair.Key)=$($__berth_pair.Value)\`0" })
__berth_send ${quote(answer)} "$($__berth_text)${END}=final\`0"
[Diagnostics.Process]::GetCurrentProcess().Kill()`;
}

export const powershell: Shell = {
  names: /^pwsh(-preview|-lts)?$/,
  rcFile: '$PROFILE',
  // `-Login` starts over from `sh -l`.
  startupFiles: (env) => ['/etc/profile', ...inHome(env, '.profile'), `${configHome(env)}/powershell/*profile.ps1`],
  invoke: (script) => ({
    args: ['-Login', '-NoLogo', '-NoProfile', '-Command', write(script)],
    env: { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' },
  }),
  rescueByInput: true,
  own: /^(PSModulePath|POWERSHELL_(TELEMETRY_OPTOUT|UPDATECHECK)|__PWSH_\w+)$/,
};
