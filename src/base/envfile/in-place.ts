import { randomUUID } from 'node:crypto';
import { existsSync, ftruncateSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { replaceFile } from '../../system/files.js';

// A rewrite in place keeps the inode, so no writer can be left holding a dead one. The journal makes it crash-safe:
// its first line is a mark that is in the file from before the first byte is overwritten until after the last.

function journalOf(path: string): string {
  return `${path}.berth-journal`;
}

export function wasInterrupted(path: string): boolean {
  return existsSync(journalOf(path));
}

/** The file's content as it would be had an interrupted rewrite finished, with whatever was appended since. */
export function recoverContent(path: string, content: string): string {
  if (!wasInterrupted(path)) return content;
  const journal = readFileSync(journalOf(path), 'latin1');
  const mark = journal.slice(0, journal.indexOf('\n') + 1);
  const at = mark ? content.lastIndexOf(mark) : -1;
  return at < 0 ? content : journal.slice(mark.length) + content.slice(at + mark.length);
}

/** `fd` must come from `openAlone`, and `size` is the file's present size. */
export function rewriteInPlace(path: string, fd: number, size: number, content: string): void {
  const mark = `# berth is rewriting this file: v1 ${randomUUID()}\n`;
  const end = Math.max(size, content.length);
  replaceFile(journalOf(path), Buffer.from(mark + content, 'latin1'));
  try {
    // Growing comes first, so that a full disk stops the rewrite before it has changed anything.
    writeAll(fd, `${'\n'.repeat(end - size + 1)}${mark}`, size);
  } catch (error) {
    ftruncateSync(fd, size);
    forgetInterruption(path);
    throw error;
  }
  writeAll(fd, content.padEnd(end, '\n'), 0);
  ftruncateSync(fd, content.length);
  forgetInterruption(path);
}

export function forgetInterruption(path: string): void {
  rmSync(journalOf(path), { force: true });
}

function writeAll(fd: number, text: string, position: number): void {
  const bytes = Buffer.from(text, 'latin1');
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done, position + done);
}
