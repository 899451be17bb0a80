// "Move to background" ends the agent and leaves its running tasks to a new one under Claude Code's daemon. The session
// that carries on is recorded in CONFIG/jobs/ID/state.json before the first one exits.
import { join } from 'node:path';
import { pathsIn, readJson } from '../../base/store/files.js';
import type { AgentProfile, SessionFacts } from '../../sessions/profile.js';

interface Job {
  movedFromSessionId?: string;
  createdAt?: string;
}

export function readJob(directory: string): Job {
  return readJson<Job>(join(directory, 'state.json')) ?? {};
}

/** `since` rules out a move that an earlier process made with the same conversation. */
export function wasMoved(config: string, conversation: string, since: number): boolean {
  return pathsIn(join(config, 'jobs'))
    .map(readJob)
    .some((job) => job.movedFromSessionId === conversation && !(Date.parse(job.createdAt ?? '') < since));
}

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
