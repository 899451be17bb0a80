import type { AgentChecks, Trial } from '../checks.js';

export const geminiChecks: AgentChecks = {
  markers: ['GEMINI_CLI'],
  trial: (): Trial => ({ script: 'bash -c "shopt -u promptvars; $BERTH_TRIAL_COMMAND"' }),
};
