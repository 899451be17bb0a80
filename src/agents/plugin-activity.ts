import { join } from 'node:path';
import type { Activity, ActivityFacts, ActivityReport } from '../sessions/listing/activity.js';
import { readText } from '../system/files.js';

/** Reads the line that integrations/plugins/join.js keeps in the session's folder: a version, a word and a time. */
export function readPluginActivity({ directory, watch }: ActivityFacts): ActivityReport | undefined {
  const file = join(directory, 'activity');
  watch?.(file);
  const [, activity, since] = /^1 (working|waiting|idle) (\d{1,15})\n/.exec(readText(file) ?? '') ?? [];
  return activity ? { activity: activity as Activity, since: Number(since) } : undefined;
}
