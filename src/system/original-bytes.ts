import { readFileSync } from 'node:fs';
import { bestEffort, MISSING } from './errors.js';

/**
 * The bytes of one of this process's arguments or `NAME=VALUE` entries. Node has replaced any that are not UTF-8, and
 * only Linux still shows them.
 */
export function originalBytes(text: string, source: 'cmdline' | 'environ'): Buffer {
  const listing = text.includes('\ufffd')
    ? bestEffort(MISSING, () => readFileSync(`/proc/self/${source}`, 'latin1'))
    : undefined;
  const entries = listing?.split('\0').map((entry) => Buffer.from(entry, 'latin1'));
  return entries?.findLast((bytes) => bytes.toString() === text) ?? Buffer.from(text);
}
