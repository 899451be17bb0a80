import { basename, delimiter, join } from 'node:path';
import type { ProcessInfo } from '../../engine/table.js';
import type { Origin } from '../../sessions/profile.js';
import type { SetupContext } from '../../setup/description.js';
import { integrationPath, type Shim } from '../../system/call-helper.js';
import { processes } from '../../system/processes.js';
import type { Agent, Installation, Launch } from '../adapter.js';
import { describeGap, isUnwrappedCall } from '../unwrapped.js';

/** Only the shell tool's commands have it. Hooks run in the same bash, and are no calls. */
const CALL_VARIABLE = 'QWEN_CODE';
const STARTER_PID = 'QWEN_CODE_LAUNCHER_PID';

/** Qwen Code finds this ahead of bash. */
const BASH: Shim = {
  path: 'integrations/qwen/bin/bash',
  fields: {
    role: 'shell',
    program: 'bash',
    needs_command: true,
    call_variable: CALL_VARIABLE,
    leaves_path: true,
    outermost: true,
  },
};

function prepare({ env }: Launch): void {
  // A Qwen Code that another's call has started would otherwise give its hooks the mark of a call.
  delete env[CALL_VARIABLE];
  env.PATH = [integrationPath('integrations', 'qwen', 'bin'), env.PATH].filter(Boolean).join(delimiter);
}

/** npm's entry script starts a second Node, and gives it its own pid. */
function isRealAgent(child: ProcessInfo, launched: ProcessInfo | undefined): boolean {
  if (child.ppid !== launched?.pid) return false;
  return processes.environment(child.pid, [STARTER_PID])[STARTER_PID] === String(launched.pid);
}

function isQwen(word: string): boolean {
  return basename(word) === 'qwen' || word.includes('qwen-code');
}

function installation({ env, home }: SetupContext): Installation {
  const file = join(env.QWEN_HOME || join(home, '.qwen'), 'settings.json');
  return {
    sign: file,
    startHook: { file, timeout: 10_000 },
    withoutLauncher: "Qwen Code gets only clean-up and the tree's ceiling: no login environment, no caps per call",
  };
}

export const qwen: Agent = {
  name: 'qwen',
  programs: ['qwen'],
  variables: [CALL_VARIABLE, STARTER_PID, 'QWEN_CODE_*_ID', 'QWEN_CODE_NO_RELAUNCH', 'QWEN_*PROJECT_DIR'],
  originOf: (env, { hasInput }): Origin | undefined => (env.QWEN_PROJECT_DIR ? 'hook' : hasInput ? 'mcp' : undefined),
  loadHook: async () => (await import('../hook.js')).startHook('qwen', isQwen),
  loadSetup: async () => (await import('../setup.js')).setupTarget('qwen', installation),
  loadChecks: async () => ({
    markers: [CALL_VARIABLE],
    trial: () => ({ script: `${CALL_VARIABLE}=1 bash -c "$BERTH_TRIAL_COMMAND"` }),
  }),
  withheld: [],
  shims: [BASH],
  prepare,
  isRealAgent,
  callTimeoutMs: () => 2 * 60_000,
  gap: (process, agentPid): string | undefined =>
    isUnwrappedCall(process, agentPid, CALL_VARIABLE) ? describeGap('Qwen Code') : undefined,
};
