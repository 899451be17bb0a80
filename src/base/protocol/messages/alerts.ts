export const ALERT_KINDS = ['needs-you', 'stalled', 'spinning', 'memory', 'disk', 'exhausted', 'ended'] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

/**
 * Something that the user should know now. It stops nothing, and lasts as long as its cause. Its text goes into the log
 * and to other programs, so it names a command only by the words that may be stored.
 */
export interface Alert {
  kind: AlertKind;
  /** Null if the cause is no live session's. */
  session: string | null;
  /** Null if the cause belongs to no workspace. */
  workspace: string | null;
  since: string;
  /** What is the matter, as a clause with no full stop. */
  message: string;
  /** What the user can do about it, as a whole sentence. */
  remedy: string;
}

/** An alert as its source states it, for as long as it holds. */
export interface AlertCause extends Pick<Alert, 'kind' | 'session' | 'message' | 'remedy'> {
  /** Tells it from other alerts of its kind, and stays the same while the message changes. */
  key: string;
  /** The default is the session's. */
  workspace?: string;
  /** When the cause began, in milliseconds since 1970. The default is when it was first stated. */
  since?: number;
}

/** Where alerts are stated. */
export interface AlertSink {
  /** States all that this source finds now, which ends the others that it has stated. Returns those that are new. */
  replace(source: string, causes: readonly AlertCause[]): AlertCause[];
}
