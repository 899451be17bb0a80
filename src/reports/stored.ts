import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { JsonFile } from '../base/store/json-file.js';
import { listIfPresent } from '../system/files.js';

const MOST_SESSIONS = 1000;

const StoredTotalsSchema = v.object({
  version: v.literal(1),
  /** The totals are those of this time. */
  savedAt: v.string(),
  totals: v.object({
    id: v.string(),
    name: v.optional(v.string()),
    agent: v.string(),
    workspace: v.string(),
    branch: v.nullable(v.string()),
    startedAt: v.string(),
    endedAt: v.nullable(v.string()),
    status: v.nullable(v.number()),
    signal: v.nullable(v.string()),
    calls: v.number(),
    cpuMs: v.number(),
    peakMemory: v.number(),
  }),
});
export type StoredTotals = v.InferOutput<typeof StoredTotalsSchema>;

export function totalsFile(state: string, id: string): JsonFile<StoredTotals> {
  return new JsonFile(join(state, 'reports', `${id}.json`), StoredTotalsSchema, { state });
}

export function storedIds(state: string): string[] {
  return listIfPresent(join(state, 'reports')).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
}

/** Keeps the totals of the sessions that were saved last, and of those that run. */
export function removeOldTotals(state: string, isLive: (id: string) => boolean): void {
  const ids = storedIds(state).filter((id) => !isLive(id));
  if (ids.length <= MOST_SESSIONS) return;
  const savedAt = (id: string): number =>
    statSync(join(state, 'reports', `${id}.json`), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newestFirst = ids.map((id) => ({ id, at: savedAt(id) })).sort((a, b) => b.at - a.at);
  for (const { id } of newestFirst.slice(MOST_SESSIONS)) totalsFile(state, id).write(undefined);
}
