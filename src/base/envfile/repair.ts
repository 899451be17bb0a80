import { appendFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { sleepSync } from '../../system/clock.js';
import { compact } from './compact.js';
import { type Edit, type EditResult, type EditStatus, editFile } from './edit.js';
import { type Damage, type Dialect, parse, render, type Statement } from './parse.js';
import { contentIfReadable, realFile } from './read.js';

export interface EditOptions {
  /** How long to wait for another writer to close the file. Default 2000. */
  waitMs?: number;
  /** The shell that will read the file, which decides what counts as damage. Default `$SHELL`. */
  shell?: string;
}

export interface Repair {
  file: string;
  status: EditStatus;
  bytesBefore: number;
  bytesAfter: number;
  /** The first 20 faults that were set aside. */
  damage: Damage[];
  /** Where the damaged lines are now. */
  rejectedFile?: string;
}

export interface Revision extends Edit {
  damage: Damage[];
}

const WAIT_MS = 2000;
/** A statement that is still being written looks like damage, so damage counts once the file has rested this long. */
const REST_MS = 200;
/** A search for a longer text can take time in proportion to both lengths multiplied. */
const MAX_SEARCHED = 1024;

export function deadlineOf({ waitMs = WAIT_MS }: EditOptions): number {
  return Date.now() + waitMs;
}

export function dialectFor({ shell = process.env.SHELL }: EditOptions): Dialect {
  return basename(shell ?? '').includes('zsh') ? 'zsh' : 'bash';
}

/** Shrinks an env file without changing the environment that it gives, and sets aside what would fail every call. */
export function repairEnvFile(file: string, options: EditOptions = {}): Repair {
  return reviseEnvFile(file, options, compact);
}

export function reviseEnvFile(file: string, options: EditOptions, revise: (found: Statement[]) => Statement[]): Repair {
  const path = realFile(file);
  const rejectedFile = `${path}.rejected`;
  const deadline = deadlineOf(options);
  for (;;) {
    let resting = false;
    const result = editFile(path, deadline, (content): Revision => {
      const { statements, damage, rejected } = parse(content, dialectFor(options));
      resting = rejected !== '' && Math.abs(Date.now() - statSync(path).mtimeMs) < REST_MS;
      if (resting) return { content, damage: [] };
      return { content: render(revise(statements)), damage, save: () => keepRejected(rejectedFile, rejected) };
    });
    if (!resting) return describe(file, result, rejectedFile);
    if (Date.now() >= deadline) return describe(file, { ...result, status: 'deferred' }, rejectedFile);
    sleepSync(REST_MS / 2);
  }
}

function describe(file: string, { status, before, edit }: EditResult<Revision>, rejectedFile: string): Repair {
  const { content, damage } = status === 'changed' ? edit : { content: before, damage: [] };
  const sizes = { bytesBefore: before.length, bytesAfter: content.length };
  return { file, status, ...sizes, damage, ...(damage.length > 0 && { rejectedFile }) };
}

function keepRejected(path: string, rejected: string): void {
  // A hook that appends the same damage at every start must not make this file grow instead.
  if (rejected === '') return;
  const earlier = contentIfReadable(path) ?? '';
  const lines = rejected.endsWith('\n') ? rejected : `${rejected}\n`;
  if (rejected.length > MAX_SEARCHED ? earlier.endsWith(lines) : earlier.includes(rejected)) return;
  appendFileSync(path, lines, { encoding: 'latin1', mode: 0o600 });
}
