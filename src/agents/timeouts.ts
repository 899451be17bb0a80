// When each agent stops a call for which the model has named no time-out. Codex and pi never do.
import type { AgentProfile } from '../sessions/profile.js';

type CallTimeout = NonNullable<AgentProfile['callTimeoutMs']>;

const MINUTE_MS = 60_000;

function milliseconds(value: string | undefined, fallback: number): number {
  return Number(value) > 0 ? Number(value) : fallback;
}

/** At its time-out Claude Code moves a call to the background, and gives it ten more minutes there. */
export const claudeCallTimeout: CallTimeout = (env) =>
  milliseconds(env.BASH_DEFAULT_TIMEOUT_MS, 2 * MINUTE_MS) +
  (env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS ? 0 : 10 * MINUTE_MS);

export const opencodeCallTimeout: CallTimeout = (env) =>
  milliseconds(env.OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS, 2 * MINUTE_MS);

/** Gemini CLI stops a call that has printed nothing for this long. */
export const geminiCallTimeout: CallTimeout = () => 5 * MINUTE_MS;
