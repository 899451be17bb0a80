import { currentDirectory } from '../../system/paths.js';
import { shellQuote } from '../../system/printable.js';
import { ownVariables } from '../../system/variables.js';
import type { AgentChecks, Trial } from '../checks.js';
import { checkDirectories, checkEnvFiles } from './file-checks.js';
import { isOwnShell, SHELL_SETTING } from './own-shell.js';
import { settingsVariable } from './settings.js';

const SOCKET = 'CLAUDE_CODE_MESSAGING_SOCKET';

function callThrough(shell: string): Trial {
  const marks = 'CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=';
  return { script: `${marks} ${shell} -c "$BERTH_TRIAL_COMMAND && pwd -P >| /dev/null"` };
}

function directTrial(): Trial | string {
  const shell = settingsVariable(SHELL_SETTING, { argv: [], env: ownVariables(), cwd: currentDirectory() });
  if (shell && isOwnShell(shell)) return callThrough(shellQuote(shell));
  return shell === undefined
    ? `no settings file sets ${SHELL_SETTING}`
    : `the settings that apply in ${currentDirectory()} set ${SHELL_SETTING} to something else`;
}

export const claudeChecks: AgentChecks = {
  markers: ['CLAUDE_PID', SOCKET],
  // An MCP server gets no CLAUDE_PID, or an outer agent's. The socket is named after its own.
  markedPid: (markers): string | undefined =>
    /[\\/](\d+)\.sock$/.exec(markers[SOCKET] ?? '')?.[1] ?? markers.CLAUDE_PID,
  trial: (): Trial => callThrough(`"$${SHELL_SETTING}"`),
  directTrial,
  files: [checkDirectories, checkEnvFiles],
};
