import { lineage, processes } from '../../system/processes.js';
import type { ProcessStat } from '../../system/types.js';
import { isInternal } from '../names.js';
import type { Variables } from '../request.js';
import { shellNamed } from '../shells/index.js';
import type { Shell } from '../shells/shell.js';

/** The interactive shell that a launch comes from. Times are wall-clock milliseconds. */
export interface LaunchingShell {
  process: ProcessStat;
  startedAt: number;
  /** When the login files were last read for it: by itself, or by what it descends from. Absent if nothing suggests that they were. */
  loggedInAt: number | undefined;
}

/** What a shell's arguments say. `other-files` covers every option that Berth does not know, such as `--norc`. */
interface Mode {
  reads: 'input' | 'script' | 'other-files';
  interactive: boolean;
  login: boolean;
}

const LONG_OPTIONS: Record<string, string> = { '--login': '-l', '-Login': '-l', '--interactive': '-i' };
/** VS Code starts bash with this file, which reads the user's own. */
const EDITOR_INIT_FILE = '/shellIntegration-bash.sh';

function modeOf([program = '', ...args]: string[]): Mode {
  const mode: Mode = { reads: 'input', interactive: false, login: program.startsWith('-') };
  const isEditors = args[0] === '--init-file' && args[1]?.endsWith(EDITOR_INIT_FILE);
  for (const word of args.slice(isEditors ? 2 : 0)) {
    const option = LONG_OPTIONS[word] ?? word;
    if (!/^[-+]/.test(option)) return { ...mode, reads: 'script' };
    if (!/^-[ilcsm]+$/.test(option)) return { ...mode, reads: 'other-files' };
    mode.interactive ||= option.includes('i');
    mode.login ||= option.includes('l');
  }
  return mode;
}

/** `curl … | bash` has the arguments of an interactive shell, but it leads no terminal and controls no jobs. */
function isInteractive(mode: Mode, shell: ProcessStat, child: ProcessStat): boolean {
  if (mode.interactive) return true;
  if (mode.reads === 'script' || shell.terminal === 'none') return false;
  return mode.login || shell.sid === shell.pid || shell.terminal !== child.terminal;
}

/** A program that builds a smaller environment for its child, as some editors do, does not speak for the terminal. */
function passedAllOn({ pid }: ProcessStat, launch: Variables): boolean {
  const names = Object.keys(processes.environment(pid)).filter((name) => /^\w+$/.test(name) && !isInternal(name));
  return names.length > 0 && names.every((name) => Object.hasOwn(launch, name));
}

/** Without a login shell above it, a terminal has the login files' values from the desktop's or the server's start. */
function loginOf(chain: ProcessStat[]): ProcessStat | undefined {
  const login = chain.find(({ pid, name }) => shellNamed(name) && modeOf(processes.argv(pid)).login);
  return login ?? (chain[0]?.terminal === 'none' ? undefined : (chain.findLast(({ pid }) => pid > 1) ?? chain[0]));
}

/** The shell of this kind that read its start-up files and then started `pid`, directly or through scripts and tools. */
export function findLaunchingShell(pid: number, kind: Shell, launch: Variables): LaunchingShell | undefined {
  const chain = lineage(pid);
  for (let at = 1; at < chain.length; at++) {
    const [child, ancestor, above] = chain.slice(at - 1, at + 2) as [ProcessStat, ProcessStat, ProcessStat?];
    // Servers, editors and schedulers start their commands in a kernel session of their own.
    if (ancestor.sid !== child.sid) return undefined;
    const shell = shellNamed(ancestor.name);
    if (!shell) {
      if (passedAllOn(ancestor, launch)) continue;
      return undefined;
    }
    const argv = processes.argv(ancestor.pid);
    if (argv.length === 0) return undefined;
    // A subshell is a copy of its parent with a later start, and has read no file.
    if (above?.sid === ancestor.sid && processes.argv(above.pid).join('\0') === argv.join('\0')) continue;
    const mode = modeOf(argv);
    if (!isInteractive(mode, ancestor, child)) continue;
    if (shell !== kind || mode.reads === 'other-files') return undefined;
    const login = loginOf(chain.slice(at));
    return {
      process: ancestor,
      startedAt: processes.startedAt(ancestor.start),
      loggedInAt: login && processes.startedAt(login.start),
    };
  }
  return undefined;
}
