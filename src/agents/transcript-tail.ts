import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { attempt } from '../text/errors.js';

const TAIL_BYTES = 256 * 1024;

/** The end of a file that can be very long. Its first line may be only a part of one. Empty if it can't be read. */
export function readTail(file: string): { text: string; isWhole: boolean } {
  const fd = attempt(() => openSync(file, 'r'));
  if (fd === undefined) return { text: '', isWhole: true };
  try {
    const { size } = fstatSync(fd);
    const buffer = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
    const length = readSync(fd, buffer, 0, buffer.length, size - buffer.length);
    return { text: buffer.toString('utf8', 0, length), isWhole: size <= TAIL_BYTES };
  } finally {
    closeSync(fd);
  }
}
