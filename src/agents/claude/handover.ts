import type { AgentProfile, SessionFacts } from '../../sessions/profile.js';
import { wasMoved } from './jobs.js';

/** "Move to background" ends the agent and leaves its running tasks to a new one under Claude Code's daemon. */
export const handover: NonNullable<AgentProfile['handover']> = {
  expected({ notes, runningCalls, startedAt }: SessionFacts): boolean {
    if (notes.moved) return true;
    // The end hook may not have reached the supervisor, so the job records are read here too.
    if (notes.config && notes.conversation && wasMoved(notes.config, notes.conversation, startedAt)) return true;
    // On an ordinary exit from the prompt, Claude Code stops its tasks itself.
    return notes.end === 'prompt_input_exit' && runningCalls > 0;
  },
  isSuccessor(ended: SessionFacts, { notes, cwd, startedAt }: SessionFacts): boolean {
    if (notes.movedFrom) return [ended.notes.conversation, ended.notes.moved].includes(notes.movedFrom);
    // A version that does not record where a job came from.
    return notes.source === 'fork' && notes.background === 'yes' && cwd === ended.cwd && startedAt > ended.startedAt;
  },
  waitMs: 30_000,
};
