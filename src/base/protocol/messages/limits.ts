import type { Caps } from './session-requests.js';

/** What `berth limit --json` prints. */
export interface SessionLimits {
  id: string;
  agent: string;
  workspace: string;
  limits: Caps;
  /** Those that were given to `berth run` or `berth limit`. The config does not change them. */
  flags: Partial<Caps>;
}
