// A launcher tells the supervisor which process is its agent. If both die before that is on record, this note still says
// so. It is an empty file with the identity in its name, because a full disk takes that, and nobody can read half of it.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DISK_REFUSALS } from '../../base/log/events.js';
import { bestEffort } from '../../system/errors.js';
import { listIfPresent } from '../../system/files.js';
import { identityKey } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';

const NOTE_NAME = /^agent-([1-9]\d{0,9})@(\d{1,16})$/;

/** Leaves the note in a session's folder, if the folder allows it. */
export function noteAgent(directory: string, agent: Identity): void {
  bestEffort(DISK_REFUSALS, () => writeFileSync(join(directory, `agent-${identityKey(agent)}`), '', { mode: 0o600 }));
}

export function notedAgent(directory: string): Identity | undefined {
  for (const name of listIfPresent(directory)) {
    const [, pid, start] = NOTE_NAME.exec(name) ?? [];
    if (pid) return { pid: Number(pid), start: Number(start) };
  }
  return undefined;
}
