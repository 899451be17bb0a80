import type { Session } from './session.js';

/** What a participant hears of sessions. The store calls each hook in the order of the supervisor's list. */
export interface SessionHooks {
  /** A session has been opened or taken over. */
  onSessionOpen?(session: Session): void;
  /** Its record is on disk as it is in memory. `rewrite` is true if the disk has lost everything. */
  onSessionSave?(session: Session, rewrite: boolean): void;
  /** Its state has changed. */
  onSessionChange?(session: Session): void;
  /**
   * Gives up what is held for a session that has ended, and returns true once that is done. The record stays until then.
   * It is called again after a refusal or a crash, so it must be safe to repeat.
   */
  releaseSession?(session: Session): boolean;
}
