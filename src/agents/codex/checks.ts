import type { AgentChecks, Trial } from '../checks.js';

export const codexChecks: AgentChecks = {
  markers: ['CODEX_THREAD_ID'],
  trial: (): Trial => ({ args: ['exec'], script: 'CODEX_TOOL_CALL_ID=trial bash -c "$BERTH_TRIAL_COMMAND"' }),
};
