import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import { statIfPresent } from '../base/store/files.js';
import { bestEffort } from '../system/errors.js';
import type { SetupContext } from './description.js';

/** How the user's shell gets the launchers first on its PATH. */
export interface RcFiles {
  files: string[];
  /** It says $HOME, so that it also suits a file that is shared between machines. */
  command: string;
}

const ASK_MS = 5000;
const EXPORT = 'export PATH="$HOME/.local/share/berth/bin:$PATH"';

function firstPresent(home: string, names: string[], fallback: string): string {
  return names.map((name) => join(home, name)).find(existsSync) ?? join(home, fallback);
}

/** ZDOTDIR is often set in .zshenv and not exported, so only zsh itself knows it. */
function zshFolder(shell: string, { home, env }: SetupContext): string {
  const script = 'printf "\\0%s\\0" "$ZDOTDIR"';
  const { stdout } = spawnSync(shell, ['-c', script], { env, input: '', timeout: ASK_MS, encoding: 'utf8' });
  const folder = stdout?.split('\0').at(-2) ?? env.ZDOTDIR;
  return folder && isAbsolute(folder) ? folder : home;
}

/** A login bash, as on macOS, reads only its profile. Debian's profile reads .bashrc, and then puts ~/.local/bin first. */
function bashFiles({ home }: SetupContext): string[] {
  const files = [join(home, '.bashrc'), firstPresent(home, ['.bash_profile', '.bash_login'], '.profile')];
  const [rc, profile] = files.map(statIfPresent);
  const areLinked = rc && profile && rc.dev === profile.dev && rc.ino === profile.ino;
  return areLinked ? files.slice(0, 1) : files;
}

/** Undefined for a shell whose start-up files Berth does not edit. */
export function findRcFiles(context: SetupContext): RcFiles | undefined {
  const { home, env } = context;
  const shell = env.SHELL || bestEffort(['ERR_SYSTEM_ERROR'], () => userInfo().shell) || '';
  switch (basename(shell).replace(/-[\d.]+$/, '')) {
    case 'bash':
      return { files: bashFiles(context), command: EXPORT };
    case 'zsh':
      return { files: [join(zshFolder(shell, context), '.zshrc')], command: EXPORT };
    case 'fish':
      // A file in conf.d would run before config.fish, which may then put other folders first.
      return {
        files: [join(env.XDG_CONFIG_HOME || join(home, '.config'), 'fish', 'config.fish')],
        command: 'set -gx PATH "$HOME/.local/share/berth/bin" $PATH',
      };
    case 'csh':
    case 'tcsh':
      return {
        files: [firstPresent(home, ['.tcshrc'], '.cshrc')],
        command: 'setenv PATH "$HOME/.local/share/berth/bin:$PATH"',
      };
    case 'sh':
    case 'dash':
    case 'ksh':
    case 'mksh':
      return { files: [join(home, '.profile')], command: EXPORT };
    default:
      return undefined;
  }
}
