import { join } from 'node:path';
import type { Activity, ActivityFacts, ActivityReport } from '../../sessions/listing/activity.js';
import { catching } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { processes } from '../../system/processes.js';
import { configDirectory } from './layout.js';

/** `shell` means that the turn is over and only background commands run. */
const ACTIVITY_OF = new Map<unknown, Activity>([
  ['busy', 'working'],
  ['waiting', 'waiting'],
  ['idle', 'idle'],
  ['shell', 'idle'],
]);

/** A process's start is known less exactly than the time in a file. */
const CLOCK_SLACK_MS = 2000;

/** Claude Code keeps its status in a record of its own. No hook fires when a prompt is answered, or on Esc. */
export function readActivity({ agentPid, agentStartedAt, notes, watch }: ActivityFacts): ActivityReport | undefined {
  const config = notes.config || configDirectory(processes.environment(agentPid, ['CLAUDE_CONFIG_DIR', 'HOME']));
  const file = join(config, 'sessions', `${agentPid}.json`);
  watch?.(file);
  const text = readText(file) ?? '';
  const record = catching(
    ['SyntaxError'],
    () => JSON.parse(text) as { status?: unknown; statusUpdatedAt?: unknown } | null,
  );
  const activity = ACTIVITY_OF.get(record?.status);
  const since = record?.statusUpdatedAt;
  // A killed Claude Code leaves its record behind, for the next process that gets its pid.
  return activity && typeof since === 'number' && since > agentStartedAt - CLOCK_SLACK_MS
    ? { activity, since }
    : undefined;
}
