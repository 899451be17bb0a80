import { sep } from 'node:path';
import { packagePath } from '../platform/paths.js';

/** cmd.exe reads a batch file in the console's code page, so a home with an accent in its name can't be spelled out. */
function batchPath(path: string, profile: string | undefined): string {
  const inProfile = !!profile && path.toLowerCase().startsWith(profile.toLowerCase() + sep);
  return (inProfile ? '%USERPROFILE%' : '') + path.slice(inProfile ? profile.length : 0).replaceAll('%', '%%');
}

/** The launcher for cmd.exe and PowerShell. `recorded` is the agent itself, which it runs if Berth has gone. */
export function batchLauncher(agent: string, program: string, recorded: string, profile: string | undefined): string {
  const [node, entry, plain] = [process.execPath, packagePath('dist', 'berth.cjs'), recorded].map((path) =>
    batchPath(path, profile),
  );
  return [
    '@echo off',
    'rem Written by berth setup, which will overwrite any change.',
    'setlocal DisableDelayedExpansion',
    `set "BERTH_NODE=${node}"`,
    'if not exist "%BERTH_NODE%" for %%n in (node.exe) do set "BERTH_NODE=%%~$PATH:n"',
    'if not exist "%BERTH_NODE%" goto plain',
    `if not exist "${entry}" goto plain`,
    // src/bin/berth.ts puts the variable back. Only delayed expansion copies a value with quotes or an ampersand intact.
    'setlocal EnableDelayedExpansion',
    'if defined NODE_OPTIONS set "BERTH_NODE_OPTIONS=!NODE_OPTIONS!"',
    'setlocal DisableDelayedExpansion',
    'set "NODE_OPTIONS="',
    `"%BERTH_NODE%" "${entry}" run --agent ${agent} -- ${program} %*`,
    'exit /b %errorlevel%',
    ':plain',
    "echo berth: can't find Node or the package, so this session is not supervised. Install it, then run: berth setup 1>&2",
    'echo berth: to remove the rest of Berth instead, run: node "%~dp0..\\uninstall.cjs" 1>&2',
    recorded ? `"${plain}" %*` : 'exit /b 127',
    '',
  ].join('\r\n');
}
