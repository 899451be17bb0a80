import { hostname } from 'node:os';
import { bestEffort } from '../errors.js';
import type { Host } from '../interface/host.js';
import { isElevated as readElevation, registryEnvironment, reserveDirectory } from './account.js';
import { findCommand, systemDirectory } from './find-command.js';

const SHOW_BALLOON = [
  'Add-Type -AssemblyName System.Windows.Forms',
  '$icon = New-Object System.Windows.Forms.NotifyIcon',
  '$icon.Icon = [System.Drawing.SystemIcons]::Information',
  '$icon.Visible = $true',
  "$icon.ShowBalloonTip(5000, $env:BERTH_TITLE, $env:BERTH_BODY, 'Info')",
  'Start-Sleep 6',
  '$icon.Dispose()',
].join('; ');

function isElevated(): boolean {
  return !!bestEffort([], readElevation);
}

export const host: Host = {
  // An elevated terminal gets a supervisor of its own, which would otherwise start brokers for those that are not.
  machineName: () => (isElevated() ? `${hostname()} elevated` : hostname()),
  isElevated,
  makePrivate: (directory) => void reserveDirectory(directory),
  memoryDirectory: undefined,
  spellingKey: (text) => text.toUpperCase(),
  readAccountVariables: registryEnvironment,
  terminalTemporaryDirectory: undefined,
  systemPath: systemDirectory(),
  findOnPath: (name, searchPath) => findCommand(name, searchPath),
  programSuffix: '.exe',
  runsShellScripts: false,
  launchersKeepArguments: false,
  longestScript: 8191,
  // The wrapper is itself run by Git Bash, and a bash.exe on PATH may be WSL's.
  findPosixShell: () => '/bin/bash',
  helperFolder: () => 'Windows_NT-x86_64',
  helperWrapsCalls: false,
  desktopNotification: (title, body) => ({
    argv: ['powershell.exe', '-NoProfile', '-NonInteractive', '-Command', SHOW_BALLOON],
    env: { BERTH_TITLE: title, BERTH_BODY: body },
  }),
  stopHint: (pid) => `taskkill /f /t /pid ${pid}`,
  portHint: (port) => `netstat -ano | findstr :${port}`,
  howToLeadPath: (directory) => ({ step: "put this first in your account's Path", text: directory }),
};
