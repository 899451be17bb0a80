import type { EnvRecord } from './record.js';
import type { EnvSettings } from './settings.js';

export type Variables = Record<string, string>;

export interface EnvRequest {
  /** The caller's environment. */
  env: Variables;
  cwd: string;
  workspace: string;
  agent: string;
  /** Keys that would move this agent to metered billing. */
  withheld: string[];
  noEnv: boolean;
  without: string[];
  settings: EnvSettings;
  /** Of the session that this one is nested in. */
  parent?: EnvRecord | undefined;
}

/** The changes to make to the caller's environment. */
export interface EnvResult {
  set: Variables;
  unset: string[];
  record: EnvRecord;
  /** Whether the login shell was asked and gave a whole answer. */
  answered: boolean;
  notices: string[];
}
