import { appendFileSync, chmodSync, linkSync, rmSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { rename, replaceFile } from '../../system/files.js';
import { shellQuote } from '../../system/printable.js';
import { editFile } from './edit.js';
import { readEnvFile, toBytes } from './read.js';
import { deadlineOf, type EditOptions, repairEnvFile } from './repair.js';
import { inTurn } from './turns.js';

export function privateFileOf(path: string): string {
  return `${path}.berth`;
}

export function sourceLineOf(path: string): string {
  return toBytes(`. ${shellQuote(privateFileOf(path).split(sep).join('/'))}\n`);
}

/** Moves the content to a private file, and leaves one line that sources it. False when that can't be done now. */
export function spillEnvFile(path: string, options: EditOptions): boolean {
  const deadline = deadlineOf(options);
  const line = sourceLineOf(path);
  const moved = inTurn(path, deadline, () => {
    const content = readEnvFile(path);
    if (content.startsWith(line)) return moveAdditions(path, deadline, options);
    // The private file would source itself.
    if (content.includes(line.trim())) return false;
    moveInode(path);
    return true;
  });
  return moved ?? false;
}

/** The inode itself becomes the private file, so a writer that has it open still reaches the session. */
function moveInode(path: string): void {
  const target = privateFileOf(path);
  const mode = statSync(path).mode & 0o777;
  const temporary = `${target}.${process.pid}.tmp`;
  try {
    linkSync(path, temporary);
    rename(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
  replaceFile(path, Buffer.from(sourceLineOf(path), 'latin1'), mode);
  chmodSync(target, 0o600);
}

function moveAdditions(path: string, deadline: number, options: EditOptions): boolean {
  const line = sourceLineOf(path);
  const target = privateFileOf(path);
  const { status } = editFile(path, deadline, (content) => {
    if (!content.startsWith(line)) return { content };
    const save = (): void =>
      appendFileSync(target, `\n${content.slice(line.length)}`, { encoding: 'latin1', mode: 0o600 });
    return { content: line, save };
  });
  if (status === 'changed') repairEnvFile(target, options);
  return status === 'changed';
}
