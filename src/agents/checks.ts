import type { Check } from './finding.js';

/** How an agent starts a command, imitated closely enough to take the same way to the call wrapper. */
export interface Trial {
  /** sh, run as the agent. It must run the text of `$BERTH_TRIAL_COMMAND`. */
  script: string;
  /** The agent's arguments. */
  args?: string[];
  /** What the trial does not reach. */
  caveat?: string;
}

/** What `berth doctor` knows about one agent. */
export interface AgentChecks {
  /** Variables that the agent gives to what it starts. */
  markers: readonly string[];
  /** The agent's pid, where the markers tell it. */
  markedPid?(markers: Record<string, string>): string | undefined;
  /** A call under `berth run`. */
  trial?(): Trial;
  /** A call after `berth setup`, for an agent that is wrapped without a launcher; or why none would be. */
  directTrial?(): Trial | string;
  files?: readonly Check[];
}
