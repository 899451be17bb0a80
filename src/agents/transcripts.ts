// For the agents whose transcript is all that tells what they are doing. Nothing that is read here is kept.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { ActivityFacts } from '../sessions/listing/activity.js';
import { catching, DENIED, MISSING } from '../system/errors.js';

const TAIL_BYTES = 256 * 1024;
const HELD_UP_AFTER_MS = 2000;
/** A process's start and a transcript's times come from different clocks. */
const CLOCK_SLACK_MS = 50;

/** A transcript records no permission prompt. One is inferred where a tool call has started nothing for a while. */
export function isHeldUp(calledAt: number, { lastStartAt }: ActivityFacts, now: number): boolean {
  return now - calledAt > HELD_UP_AFTER_MS && lastStartAt < calledAt - CLOCK_SLACK_MS;
}

/** The end of a file that can be very long. Its first line may be only a part of one. Empty if it can't be read. */
export function readTail(file: string): { text: string; isWhole: boolean } {
  const fd = catching([...MISSING, ...DENIED], () => openSync(file, 'r'));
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
