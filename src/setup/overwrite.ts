import { closeSync, fsyncSync, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { bestEffort, DISK_FULL } from '../system/errors.js';

function writeFrom(fd: number, bytes: Buffer, start: number): void {
  for (let at = start; at < bytes.length; ) at += writeSync(fd, bytes, at, bytes.length - at, at);
  // A network file system may report a full disk only now.
  fsyncSync(fd);
}

/** Changes a file that can't be replaced by a rename. If the disk is full, the file is left as it was. */
export function overwriteFile(path: string, text: string | Buffer): void {
  const before = readFileSync(path);
  const after = Buffer.from(text);
  // Spaces at the end mean nothing to JSON or to a script, so the file is whole if Berth is killed between two steps.
  const padded = (bytes: Buffer): Buffer =>
    Buffer.concat([bytes, Buffer.alloc(Math.max(before.length, after.length) - bytes.length, ' ')]);
  const fd = openSync(path, 'r+');
  try {
    // Growing comes first, so that a full disk stops the change before any of the old content is touched.
    writeFrom(fd, padded(before), before.length);
    writeFrom(fd, padded(after), 0);
    ftruncateSync(fd, after.length);
  } catch (error) {
    // A file system that copies on write can run out of room even for bytes that the file already has.
    bestEffort(DISK_FULL, () => ftruncateSync(fd, before.length));
    bestEffort(DISK_FULL, () => writeFrom(fd, before, 0));
    throw error;
  } finally {
    closeSync(fd);
  }
}
