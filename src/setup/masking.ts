// A diff gets pasted into bug reports, and any value or comment in a settings file may be a secret.
import { visit } from 'jsonc-parser';
import type { Entry } from './description.js';

function literalsOf(value: unknown): unknown[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(literalsOf) : [value];
}

/** The same JSON, line for line, with only its keys and the values that Berth's own `entries` have. */
export function maskValues(text: string, entries: Entry[]): string {
  const own = new Set(entries.flatMap((entry) => literalsOf('set' in entry ? entry.set : entry.append)));
  let masked = '';
  let copied = 0;
  function mask(offset: number, length: number, standIn: string): void {
    masked += text.slice(copied, offset) + standIn;
    copied = offset + length;
  }
  visit(text.replace(/^\ufeff/, ' '), {
    onLiteralValue(value, offset, length): void {
      if (!own.has(value)) mask(offset, length, typeof value === 'string' ? '"***"' : '***');
    },
    onComment: (offset, length) => mask(offset, length, text.slice(offset, offset + length).replace(/\S.*/g, '// ***')),
  });
  return masked + text.slice(copied);
}
