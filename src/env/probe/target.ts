import { userInfo } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { bestEffort } from '../../system/errors.js';
import { findProgram, readAccountVariables, terminalTemporaryDirectory } from '../../system/host.js';
import type { EnvRequest, Variables } from '../request.js';

const BASE_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin';
/** Set before any shell starts: they move its files, or lead an rc to the user's keyring. */
const LOCATORS = ['ZDOTDIR', 'ENV', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS'];

/** All that a probe's answer may depend on besides files, and so also the key of the cache. */
export interface ProbeTarget {
  shell: string;
  cwd: string;
  /** What the shell starts with. */
  base: Variables & { HOME: string; PATH: string };
}

export function targetOf({ env, settings, workspace }: EnvRequest): ProbeTarget {
  const account = bestEffort(['ERR_SYSTEM_ERROR'], () => userInfo());
  const HOME = env.HOME || account?.homedir || '/';
  if (readAccountVariables) return { shell: 'the registry', cwd: HOME, base: { HOME, PATH: '' } };
  const named = (settings.shell || env.SHELL || account?.shell || '/bin/sh').replace(/^~(?=\/)/, () => HOME);
  const shell = isAbsolute(named) ? named : (findProgram(named, `${env.PATH}${delimiter}${BASE_PATH}`) ?? named);
  // Many rc files stop early for TERM=dumb.
  const base: ProbeTarget['base'] = { HOME, SHELL: shell, PATH: BASE_PATH, TERM: 'xterm-256color' };
  if (account) base.USER = base.LOGNAME = account.username;
  for (const name of LOCATORS) if (env[name]) base[name] = env[name];
  // Start-up files build the paths of sockets from this.
  const temporary = env.TMPDIR || terminalTemporaryDirectory?.();
  if (temporary) base.TMPDIR = temporary;
  return { shell, cwd: settings.probe_in === 'workspace' ? workspace : HOME, base };
}
