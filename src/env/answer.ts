import type { Stamps } from './freshness/stamps.js';
import type { Exported } from './probe/answer.js';
import type { ProbeTarget } from './probe/target.js';

/** `code` is an errno name, a signal or an exit status: never text from the shell, which could hold a value. */
export interface Failure {
  cause: 'timeout' | 'left' | 'start' | 'pipes' | 'overflow';
  code?: string | undefined;
}

/** What a new terminal of the user's would hold. */
export interface Answer extends Exported {
  /** With a failure, `values` has whatever could be rescued. */
  failure?: Failure | undefined;
  /** The shell is of no known kind, so sh answered in its place. */
  substituted?: boolean;
  /** The shell loads more at or after its first prompt, and `values` lacks that. */
  defersLoading?: boolean;
  /** The start-up file to name in advice. */
  rcFile?: string;
  /** The state of the files behind the answer. */
  stamps: Stamps;
  /** Why the stamps cannot vouch for the answer, which must then not be used again. */
  uncacheable?: string | undefined;
  /** Asking again costs nothing, so this is never used twice. */
  instant?: boolean;
  /** `file:line` of the assignment to a name or of a folder to PATH, where reading the files found one. */
  origins: Map<string, string>;
}

/** Gets a fresh environment. It never rejects, and settles soon after `signal` aborts. */
export type Source = (target: ProbeTarget, signal: AbortSignal, previous: Answer | undefined) => Promise<Answer>;
