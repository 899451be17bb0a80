import type { Decision } from './env-rules.js';

/**
 * Where a launch comes from. `terminal`: a shell that has run the current start-up files, and whose variables stand.
 * `old-terminal`: a shell that has not run the file `unread` as it is now. `other`: anything else, or not known.
 */
export type LaunchOrigin = { kind: 'terminal' } | { kind: 'old-terminal'; unread: string } | { kind: 'other' };

/** What a refresh did for a running session. The lists hold names, and compare with the session's start. */
export interface RefreshedSession {
  id: string;
  agent: string;
  workspace: string;
  /** `skipped`: it has `--no-env`, or Berth can't reach its calls. `failed`: it keeps what it had. */
  status: 'refreshed' | 'skipped' | 'failed';
  changed: string[];
  removed: string[];
  /** It keeps its launch's value, though the shell has another. */
  differing: string[];
  /** New names that were left out, because the agent filters its commands' variables. */
  filtered: string[];
}

/** What a launch from here would be given. It holds no value. */
export interface EnvReport {
  shell: string;
  agent: string;
  origin: LaunchOrigin;
  /**
   * `cached`: an earlier answer still held. `asked`: the shell was asked for this report. `failed`: see `notices`.
   * `skipped`: importing is off, this runs inside a probe, or the terminal has all that is needed.
   */
  status: 'cached' | 'asked' | 'failed' | 'skipped';
  /** When the shell answered, in ISO 8601. */
  askedAt: string | null;
  /** Why the shell is asked at every launch, if it is. */
  uncacheable: string | null;
  /** Of direnv and mise, those that have a file here which the user has not trusted. */
  untrusted: string[];
  variables: Decision[];
  /** Billing keys that are kept from the agent asked about or, if none was named, from any agent. */
  withheld: { name: string; agent: string }[];
  notices: string[];
  /** Only after a refresh in which the shell answered. */
  sessions?: RefreshedSession[];
}
