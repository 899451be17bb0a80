import { homedir } from 'node:os';
import { delimiter, dirname, join, sep } from 'node:path';
import { UNWRITABLE } from '../../base/store/files.js';
import { parseJson } from '../../base/text/json.js';
import type { Origin } from '../../sessions/profile.js';
import { installShim, type Shim } from '../../system/call-helper.js';
import { bestEffort } from '../../system/errors.js';
import { ensureDirectory, replaceFile } from '../../system/files.js';
import { type Agent, type Launch, type NoteChannel, noHook, type Variables } from '../adapter.js';
import { readSettings } from '../settings-files.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

const BASH_PATH = 'COPILOT_BASH_PATH';
/** Holds the user's own value of that variable. */
const USERS_BASH = 'BERTH_COPILOT_BASH';
/** Only the shell tool's commands have it. Hooks run in the same bash, and are no calls. */
const CALL_VARIABLE = 'COPILOT_AGENT_SESSION_ID';
const NO_LOGIN_SHELL = 'COPILOT_DISABLE_LOGIN_SHELL_ENV';
/** Where Berth sets that switch, it gives it this value, to know it from the user's own. */
const SWITCH_ON = 'TRUE';
const INSTRUCTION_FOLDERS = 'COPILOT_CUSTOM_INSTRUCTIONS_DIRS';
const NOTE_FOLDER = 'copilot-note';

const BASH: Shim = {
  path: 'integrations/copilot/shells/bash',
  fields: {
    role: 'shell',
    call_variable: CALL_VARIABLE,
    outermost: true,
    // Copilot CLI tries these in turn, and never PATH.
    program: ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash', '/run/current-system/sw/bin/bash'],
    program_variable: USERS_BASH,
  },
};

function restore(env: Variables): void {
  if (!env[BASH_PATH]?.endsWith(BASH.path)) return;
  const folders = env[INSTRUCTION_FOLDERS]?.split(',').filter((folder) => !folder.endsWith(sep + NOTE_FOLDER));
  const theirs = { [BASH_PATH]: env[USERS_BASH], [INSTRUCTION_FOLDERS]: folders?.join(',') };
  for (const [name, value] of Object.entries(theirs)) {
    if (value) env[name] = value;
    else delete env[name];
  }
  if (env[NO_LOGIN_SHELL] === SWITCH_ON) delete env[NO_LOGIN_SHELL];
}

function copilotHome(env: NodeJS.ProcessEnv): string {
  return env.COPILOT_HOME || join(env.HOME || homedir(), '.copilot');
}

/** A sandboxed command can't reach the supervisor, and without the folders on PATH it can't even read the shim. */
function usesSandbox({ argv, env }: Launch): boolean {
  const text = readSettings(join(copilotHome(env), 'settings.json')) ?? '';
  const settings = parseJson<{ sandbox?: { enabled?: unknown; allowDevToolAccess?: unknown } }>(text);
  // The file may have comments. Any mention of the sandbox then counts.
  const { enabled, allowDevToolAccess } = settings ? (settings.sandbox ?? {}) : { enabled: text.includes('"sandbox"') };
  return argv.includes('--sandbox') || !!enabled || allowDevToolAccess === false;
}

function prepare(launch: Launch): void {
  const { env, hasLoginEnvironment, notices } = launch;
  restore(env);
  if (usesSandbox(launch)) {
    notices.push(
      "Copilot CLI's sandbox hides its commands, so the caps per call are off. Bound them with --tree-memory.",
    );
    return;
  }
  const shim = installShim(BASH);
  if (!shim) return;
  // A Copilot CLI that another's call has started would otherwise give its hooks the mark of a call.
  delete env[CALL_VARIABLE];
  if (env[BASH_PATH]) env[USERS_BASH] = env[BASH_PATH];
  env[BASH_PATH] = shim;
  // Its sandbox, which can still be turned on in mid-session, lets a command read the folders on PATH. Without this one there,
  // the shell of every sandboxed command would be missing.
  env.PATH = [env.PATH, dirname(shim)].filter(Boolean).join(delimiter);
  // The session has the login environment, merged under the user's policy. Copilot's own import would override it.
  if (hasLoginEnvironment !== false) env[NO_LOGIN_SHELL] ??= SWITCH_ON;
}

/** The note goes in a folder of instructions, which is added to the user's own. */
function noteAtLaunch({ env, directory }: Launch): NoteChannel | undefined {
  const folder = join(directory, NOTE_FOLDER);
  if (folder.includes(',')) return undefined;
  const instructions = join(folder, '.github', 'instructions');
  const give = (note: string): void =>
    bestEffort(UNWRITABLE, () => {
      ensureDirectory(instructions);
      replaceFile(join(instructions, 'berth.instructions.md'), note);
      env[INSTRUCTION_FOLDERS] = [env[INSTRUCTION_FOLDERS], folder].filter(Boolean).join(',');
    });
  return { kind: 'new', give };
}

export const copilot: Agent = {
  name: 'copilot',
  programs: ['copilot'],
  variables: [
    'COPILOT_CLI',
    CALL_VARIABLE,
    'COPILOT_CLI_RESOLVED_DIST_DIR',
    'COPILOT_HOOK_DIR',
    'COPILOT_PROJECT_DIR',
    USERS_BASH,
  ],
  restore,
  originOf(env, { hasInput }): Origin | undefined {
    if (env.COPILOT_PROJECT_DIR && !env[CALL_VARIABLE]) return 'hook';
    return hasInput ? 'mcp' : undefined;
  },
  loadHook: async () => noHook,
  loadSetup: async () =>
    (await import('../setup.js')).setupTarget('copilot', ({ env }) => ({
      sign: join(copilotHome(env), 'config.json'),
      withoutLauncher: 'it is not supervised',
    })),
  loadChecks: async () => ({
    markers: [CALL_VARIABLE],
    trial: () => ({ script: `${CALL_VARIABLE}=trial "$${BASH_PATH}" -c "$BERTH_TRIAL_COMMAND"` }),
  }),
  withheld: [],
  shims: [BASH],
  prepare,
  noteAtLaunch,
  // npm's launcher stays as the native program's parent.
  isRealAgent: (child, launched): boolean =>
    child.ppid === launched?.pid &&
    /[\\/]copilot-\w+-\w+[\\/]copilot(\.exe)?$/.test(child.argv[0] ?? '') &&
    child.argv[0] !== launched.argv[0],
  gap: (process, agentPid): string | undefined =>
    isUnwrappedCall(process, agentPid, CALL_VARIABLE) ? describeGap('Copilot CLI') : undefined,
};
