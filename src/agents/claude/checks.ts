import { currentDirectory } from '../../platform/paths.js';
import { shellQuote } from '../../text/printable.js';
import type { AgentChecks, Trial } from '../checks.js';
import { checkDirectories, checkEnvFiles } from './file-checks.js';
import { REAL_SHELL, SHELL_SETTING } from './own-shell.js';
import { OWN_PREFIX, PREFIX, settingsVariable } from './settings.js';

const SOCKET = 'CLAUDE_CODE_MESSAGING_SOCKET';

function configuredPrefix(): string | undefined {
  return settingsVariable(PREFIX, { argv: [], env: process.env as Record<string, string>, cwd: currentDirectory() });
}

function callThrough(prefix: string): Trial {
  const marks = 'CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID= AI_AGENT=claude-code_agent SHELL=/bin/sh';
  return { script: `${marks} ${prefix} "$BERTH_TRIAL_COMMAND && pwd -P >| /dev/null"` };
}

function directTrial(): Trial | string {
  const prefix = configuredPrefix();
  if (prefix && OWN_PREFIX.test(prefix)) return callThrough(shellQuote(prefix));
  return prefix === undefined
    ? `no settings file sets ${PREFIX}`
    : `the settings that apply in ${currentDirectory()} set ${PREFIX} to something else`;
}

export const claudeChecks: AgentChecks = {
  markers: ['CLAUDE_PID', SOCKET],
  // An MCP server gets no CLAUDE_PID, or an outer agent's. The socket is named after its own.
  markedPid: (markers): string | undefined =>
    /[\\/](\d+)\.sock$/.exec(markers[SOCKET] ?? '')?.[1] ?? markers.CLAUDE_PID,
  trial(): Trial {
    const prefix = configuredPrefix();
    if (prefix && OWN_PREFIX.test(prefix)) return callThrough(shellQuote(prefix));
    const [byPrefix, byShell] = [`"$${PREFIX}"`, `"$${SHELL_SETTING}" -c`].map((way) => callThrough(way).script);
    return { script: `if [ -n "$${REAL_SHELL}" ]; then ${byShell}; else ${byPrefix}; fi` };
  },
  directTrial,
  files: [checkDirectories, checkEnvFiles],
};
