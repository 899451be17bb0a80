import type { EnvSettings } from '../base/config/sections/env.js';
import type { EnvRecord } from '../base/protocol/messages/env-record.js';
import type { EnvChanges } from '../base/protocol/messages/sessions.js';

export type Variables = Record<string, string>;

export interface EnvRequest {
  /** The caller's environment. */
  env: Variables;
  cwd: string;
  workspace: string;
  agent: string;
  /** Keys that would move this agent to metered billing. */
  withheld: readonly string[];
  noEnv: boolean;
  without: string[];
  settings: EnvSettings;
  /** The process that was started with `env`. Its ancestry tells whether the launch comes from a terminal. */
  pid?: number | undefined;
  /** Of the session that this one is nested in. */
  parent?: EnvRecord | undefined;
  /** Of this same session, when it is refreshed. */
  earlier?: EnvRecord | undefined;
}

export type Changes = Omit<EnvChanges, 'notices'>;

/** The changes to make to the caller's environment. */
export interface EnvResult extends EnvChanges {
  record: EnvRecord;
  /** Whether the session has the login environment, from its terminal or from a whole answer of the shell. */
  answered: boolean;
}
