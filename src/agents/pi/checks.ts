import type { AgentChecks, Trial } from '../checks.js';

export const piChecks: AgentChecks = {
  markers: ['PI_SESSION_ID'],
  trial: (): Trial => ({
    script: '[ -r "$2" ] && "$BERTH_SHELL" -c "$BERTH_TRIAL_COMMAND"',
    caveat: 'its extension is in place, but only pi itself can load it',
  }),
};
