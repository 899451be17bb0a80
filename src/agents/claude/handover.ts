import type { AgentProfile, SessionFacts } from '../../sessions/profile.js';

/** "Move to background" ends the agent and leaves its running tasks to a new one under Claude Code's daemon. */
export const handover: NonNullable<AgentProfile['handover']> = {
  // On an ordinary exit from the prompt, Claude Code stops its tasks itself.
  expected: ({ notes, runningCalls }: SessionFacts): boolean => notes.end === 'prompt_input_exit' && runningCalls > 0,
  isSuccessor: (ended: SessionFacts, { notes, cwd }: SessionFacts): boolean =>
    notes.source === 'fork' && notes.background === 'yes' && cwd === ended.cwd,
  waitMs: 30_000,
};
