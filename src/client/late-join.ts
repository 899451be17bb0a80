// What sessions that began without the supervisor share, whether a launcher or a hook speaks for them.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DISK_REFUSALS } from '../base/log/events.js';
import { bestEffort, errorCode } from '../system/errors.js';
import { ensureDirectory, readText, replaceFile } from '../system/files.js';
import type { Paths } from '../system/paths.js';
import { identify, identityKey } from '../system/processes.js';
import type { Identity } from '../system/types.js';

/** Whether a later try may succeed. A refusal, a sandbox or another pid namespace will not pass. */
export function mayPass(error: unknown): boolean {
  return ['timeout', 'unavailable', 'disconnected', 'internal', 'joining'].includes(errorCode(error) ?? '');
}

function joinerIn(file: string): Identity | undefined {
  const key = readText(file) ?? '';
  const joiner = /^\d+@/.test(key) ? identify(Number.parseInt(key, 10)) : undefined;
  return joiner && identityKey(joiner) === key ? joiner : undefined;
}

/** The live process that is trying to get a session for `applicant`, which is a launcher or an agent. */
export function joinerOf({ state }: Paths, applicant: Identity): Identity | undefined {
  return joinerIn(join(state, 'joining', identityKey(applicant)));
}

/** Puts that process on record, and clears away those that were killed. False if the disk refused. */
export function noteJoiner({ state }: Paths, applicant: Identity, joiner: Identity): boolean {
  const directory = join(state, 'joining');
  return !!bestEffort(DISK_REFUSALS, () => {
    ensureDirectory(directory);
    for (const name of readdirSync(directory)) {
      if (!name.endsWith('.tmp') && !joinerIn(join(directory, name))) rmSync(join(directory, name), { force: true });
    }
    replaceFile(join(directory, identityKey(applicant)), identityKey(joiner));
    return true;
  });
}

export function forgetJoiner({ state }: Paths, applicant: Identity): void {
  bestEffort(DISK_REFUSALS, () => rmSync(join(state, 'joining', identityKey(applicant))));
}
