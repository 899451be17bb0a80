// An agent that Berth has no descriptor for. Its calls are wrapped where it starts them through $SHELL, or through a
// shell that it finds on PATH.
import { basename, delimiter, dirname, isAbsolute } from 'node:path';
import { installShim, integrationPath } from '../system/call-helper.js';
import { shortHash } from '../system/hash.js';
import type { Fields } from '../system/helper-fields.js';
import { findProgram } from '../system/host.js';
import { type Agent, type Launch, noHook, type Variables } from './adapter.js';

const SHELLS = ['sh', 'bash', 'zsh', 'dash', 'fish'];
/** Holds the user's own $SHELL. */
const USERS_SHELL = 'BERTH_USER_SHELL';
const SHIM_FOLDER = /\/integrations\/shells\/\w+(\/own)?$/;

/** Berth's own scripts run these by name, or have a stand-in for them. A launcher in their place would start itself. */
const RESERVED = [
  ...SHELLS,
  'berth',
  'generic',
  'node',
  'env',
  'pkill',
  'pgrep',
  'killall',
  'fuser',
  'docker',
  'podman',
];

/** The name becomes a file's name, a word in scripts and a key of the config. */
export function canNameAgent(name: string): boolean {
  return /^[a-z\d][\w.-]{0,63}$/i.test(name) && !RESERVED.includes(name) && !name.endsWith('.berth');
}

/** Takes the shims out again, for a process that has inherited them. */
export function restoreShells(env: Variables): void {
  if (env[USERS_SHELL] && SHIM_FOLDER.test(dirname(env.SHELL ?? ''))) env.SHELL = env[USERS_SHELL];
  delete env[USERS_SHELL];
  const entries = env.PATH?.split(delimiter).filter((entry) => !SHIM_FOLDER.test(entry));
  if (entries) env.PATH = entries.join(delimiter);
}

function prepare({ env }: Launch): void {
  const { PATH = '', SHELL = '' } = env;
  // A shell that is not installed must not appear to be, so sessions share a folder only if they have the same shells.
  const installed = SHELLS.filter((name) => findProgram(name, PATH));
  const folder = `integrations/shells/${shortHash([SHELL, ...installed].join(' '))}`;
  const fields: Fields = { role: 'shell', needs_command: true, outermost: true, leaves_path: true };
  const ownPath = `${folder}/own/${basename(SHELL)}`;
  const own = isAbsolute(SHELL) && installShim({ path: ownPath, fields: { ...fields, program: SHELL } });
  // A call gets the user's own $SHELL back, whichever shim it came through.
  const restoring = own ? { was: `SHELL=${own}`, change: `SHELL=${SHELL}` } : {};
  for (const name of installed)
    installShim({ path: `${folder}/${name}`, fields: { ...fields, ...restoring, program: name } });
  if (PATH) env.PATH = [integrationPath(folder), PATH].join(delimiter);
  if (own) Object.assign(env, { SHELL: own, [USERS_SHELL]: SHELL });
}

export function otherAgent(name: string): Agent {
  return {
    name,
    programs: [name],
    withheld: [],
    variables: [],
    prepare,
    loadHook: async () => noHook,
    loadSetup: async () =>
      (await import('./setup.js')).setupTarget(name, () => ({ withoutLauncher: 'it is not supervised' })),
    loadChecks: async () => ({
      markers: [],
      trial: () => ({
        script: 'sh -c "$BERTH_TRIAL_COMMAND"',
        caveat: 'a shell that the agent starts by its full path, such as /bin/sh, is not wrapped',
      }),
    }),
  };
}
