// "Move to background" records the session that carries on in CONFIG/jobs/ID/state.json, before the first one exits.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../system/errors.js';
import { readText } from '../../system/files.js';

interface Job {
  movedFromSessionId?: string;
  createdAt?: string;
}

export function readJob(directory: string): Job {
  return attempt(() => JSON.parse(readText(join(directory, 'state.json')) ?? '') as Job | null) ?? {};
}

/** `since` rules out a move that an earlier process made with the same conversation. */
export function wasMoved(config: string, conversation: string, since: number): boolean {
  const jobs = join(config, 'jobs');
  return (attempt(() => readdirSync(jobs)) ?? [])
    .map((name) => readJob(join(jobs, name)))
    .some((job) => job.movedFromSessionId === conversation && !(Date.parse(job.createdAt ?? '') < since));
}
