import { createHash } from 'node:crypto';

const LONGEST_HASHED = 16_383;

/**
 * A key for a Map or a Set. V8 hashes a longer string by its length alone, so many long lines of one length would each
 * be compared with all the others. No text that is understood starts with a NUL.
 */
export function keyOf(text: string): string {
  return text.length <= LONGEST_HASHED ? text : `\0${createHash('sha256').update(text, 'latin1').digest('base64')}`;
}
