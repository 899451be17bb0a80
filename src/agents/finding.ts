import type { Overview } from '../base/protocol/messages/listing.js';

export interface Repairs {
  done: string[];
  /** What it could not do, or the user must still do. */
  problems?: string[];
}

/** One thing that `berth doctor` found. Only a `problem` makes it exit with 1. */
export type Finding = {
  /** Stable, for scripts. */
  check: string;
  message: string;
  agent?: string;
  /** What becomes of `agent` when the user types its name, if that is less than a whole session. */
  gap?: 'unsupervised' | 'no-launcher';
  /** One line for each of the things that the message counts. */
  items?: string[];
  paths?: string[];
  pids?: number[];
} & (
  | { level: 'ok'; remedy?: undefined; fix?: undefined }
  | {
      level: 'note' | 'problem';
      remedy: string;
      /** A repair that loses nothing. It may throw. */
      fix?: () => Repairs | Promise<Repairs>;
    }
);

/** What the checks share. */
export interface CheckContext {
  /** Absent while no supervisor answers. */
  listing: Overview | undefined;
}

export type Check = (context: CheckContext) => Finding[] | Promise<Finding[]>;

export const RUN_FIX = 'Run `berth doctor --fix`.';
