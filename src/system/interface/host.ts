/** How this system names things, and where it keeps them. */
export interface Host {
  /** It stays the same when the machine is renamed, as DHCP renames laptops. */
  machineName(): string;
  /** Whether this process has an administrator's rights that the same account's other terminals lack. */
  isElevated(): boolean;
  /** Keeps other users out of a directory of Berth's. */
  makePrivate(directory: string): void;
  /** A private directory whose files are verified to live in RAM. */
  memoryDirectory: (() => string | undefined) | undefined;
  /** Two variables' names, two entries of PATH, or two mount points mean the same when this is equal. */
  spellingKey(text: string): string;
  /** Reads the variables of a new terminal, on a system that keeps them in a registry. */
  readAccountVariables: (() => Record<string, string>) | undefined;
  /** The TMPDIR that the system gives every terminal, which its cron jobs and ssh logins can lack. */
  terminalTemporaryDirectory: (() => string | undefined) | undefined;
  /** Where the system's own programs are, whatever the user's PATH says. */
  systemPath: string;
  /** Relative entries are passed over, as they would mean something else in another directory. */
  findOnPath(name: string, searchPath: string): string | undefined;
  /** What the file of a compiled program ends with. */
  programSuffix: string;
  /** Whether a file that begins with `#!/bin/sh` can be started as a program. */
  runsShellScripts: boolean;
  /** Whether a launcher on PATH hands its arguments on as they are. A batch file reads their quotes again. */
  launchersKeepArguments: boolean;
  /** The longest script that a shell can be handed on its command line. */
  longestScript: number;
  /** The shell for an agent's calls. Agents write POSIX scripts, so a fish or tcsh user's calls run in bash. */
  findPosixShell(env: Record<string, string | undefined>): string;
  /** The folder of dist/native that holds the helper for this machine. */
  helperFolder(): string;
  /** Whether the helper also starts each call and stands in for other programs. Otherwise it only launches agents. */
  helperWrapsCalls: boolean;
  /** The command that shows a notification on the desktop. The text is never part of a script. */
  desktopNotification(title: string, body: string): { argv: string[]; env?: Record<string, string> };
  /** What a user would type to end a process. */
  stopHint(pid: number | 'PID'): string;
  /** What a user would type to see whose a port is, whoever that may be. */
  portHint(port: number): string;
  /** How the user puts a directory first on PATH for good: what to do, and the text to do it with. */
  howToLeadPath(directory: string): { step: string; text: string };
}
