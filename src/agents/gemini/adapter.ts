import { basename, delimiter, join } from 'node:path';
import type { ProcessInfo } from '../../engine/table.js';
import type { Origin } from '../../sessions/profile.js';
import type { SetupContext } from '../../setup/description.js';
import { integrationPath, type Shim } from '../../system/call-helper.js';
import { processes } from '../../system/processes.js';
import { type Agent, HELD_OUTPUT, type Installation, type Launch } from '../adapter.js';
import { settingsMention } from '../settings-files.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';
import { readActivity } from './activity.js';

const RELAUNCHED = 'GEMINI_CLI_NO_RELAUNCH';

const CALL_START = 'shopt -u promptvars';
/** Names with this prefix are the ones that Gemini CLI never keeps from a command, not even in CI. */
const KEPT_PREFIX = 'GEMINI_CLI_';

/** Gemini CLI finds this ahead of bash, for its shell tool and for its hooks. Only the tool's commands are calls. */
const BASH: Shim = {
  path: 'integrations/gemini/bin/bash',
  fields: {
    role: 'shell',
    mark: CALL_START,
    leaves_path: true,
    outermost: true,
    variable_prefix: KEPT_PREFIX,
    held_output: HELD_OUTPUT,
  },
};

function prepare({ env }: Launch): void {
  env.PATH = [integrationPath('integrations', 'gemini', 'bin'), env.PATH].filter(Boolean).join(delimiter);
  for (const name of ['BERTH_SESSION', 'BERTH_STATE']) env[KEPT_PREFIX + name] = env[name] ?? '';
}

/** The first process starts a second with a larger heap, and marks it so that it does not do the same. */
function isRealAgent(child: ProcessInfo, launched: ProcessInfo | undefined): boolean {
  const isMarked = (pid: number): boolean => !!processes.environment(pid, [RELAUNCHED])[RELAUNCHED];
  return child.ppid === launched?.pid && isMarked(child.pid) && !isMarked(launched.pid);
}

/** A call is the command inside a subshell that lists its background jobs. */
function unwrap(script: string): string | undefined {
  if (!script.startsWith(CALL_START)) return undefined;
  const opening = "' EXIT\n";
  const start = script.indexOf(opening);
  const end = script.lastIndexOf('\n)\n__code=');
  if (start >= 0 && end > start) return script.slice(start + opening.length, end);
  return script.slice(script.indexOf(';') + 1).trim();
}

function isGemini(word: string): boolean {
  return basename(word).startsWith('gemini') || word.includes('gemini-cli');
}

function installation({ env, home }: SetupContext): Installation {
  const file = join(env.GEMINI_CLI_HOME || home, '.gemini', 'settings.json');
  return {
    sign: file,
    startHook: { file, timeout: 10_000 },
    withoutLauncher: "Gemini CLI gets only clean-up and the tree's ceiling: no login environment, no caps per call",
  };
}

export const gemini: Agent = {
  name: 'gemini',
  programs: ['gemini'],
  variables: ['GEMINI_CLI', 'GEMINI_SESSION_ID', RELAUNCHED, 'GEMINI_CLI_BERTH_*'],
  originOf: (env, { hasInput }): Origin | undefined => (env.GEMINI_SESSION_ID ? 'hook' : hasInput ? 'mcp' : undefined),
  loadHook: async () => (await import('../hook.js')).startHook('gemini', isGemini),
  loadSetup: async () => (await import('../setup.js')).setupTarget('gemini', installation),
  loadChecks: async () => ({
    markers: ['GEMINI_CLI'],
    trial: () => ({ script: `bash -c "${CALL_START}; $BERTH_TRIAL_COMMAND"` }),
  }),
  // A saved sign-in wins over any key in the environment.
  withheld: [],
  filtersVariables({ env, cwd }): boolean {
    const settings = join('.gemini', 'settings.json');
    const own = join(env.GEMINI_CLI_HOME ?? env.HOME ?? '', settings);
    return (
      !!env.GITHUB_SHA ||
      env.SURFACE === 'Github' ||
      settingsMention('environmentVariableRedaction', own, cwd, settings)
    );
  },
  shims: [BASH],
  prepare,
  isRealAgent,
  readActivity,
  unwrap,
  // It stops a call that has printed nothing for this long.
  callTimeoutMs: () => 5 * 60_000,
  gap: (process, agentPid): string | undefined =>
    isUnwrappedCall(process, agentPid, 'GEMINI_CLI') ? describeGap('Gemini CLI') : undefined,
};
