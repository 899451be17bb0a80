// A diff gets pasted into bug reports, and any value or comment in a settings file may be a secret.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { visit } from 'jsonc-parser';
import type { Change } from './change.js';
import type { Entry } from './description.js';
import { withBlankedMark } from './json-text.js';

const OPTIONS = { context: 2, maxEditLength: 2000, headerOptions: FILE_HEADERS_ONLY };

/** The kind of line ending, and whether the last line has one, would only clutter a diff that is for reading. */
function withPlainLineEndings(text: string = ''): string {
  return text === '' ? '' : text.replaceAll('\r\n', '\n').replace(/\n?$/, '\n');
}

function literalsOf(value: unknown): unknown[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(literalsOf) : [value];
}

/** The same JSON, line for line, with only its keys and the values that Berth's own `entries` have. */
function maskValues(text: string, entries: Entry[]): string {
  const own = new Set(entries.flatMap((entry) => literalsOf('set' in entry ? entry.set : entry.append)));
  let masked = '';
  let copied = 0;
  function mask(offset: number, length: number, standIn: string): void {
    masked += text.slice(copied, offset) + standIn;
    copied = offset + length;
  }
  visit(withBlankedMark(text), {
    onLiteralValue(value, offset, length): void {
      if (!own.has(value)) mask(offset, length, typeof value === 'string' ? '"***"' : '***');
    },
    onComment: (offset, length) => mask(offset, length, text.slice(offset, offset + length).replace(/\S.*/g, '// ***')),
  });
  return masked + text.slice(copied);
}

/** A unified diff, for reading: it shows no value of the user's. */
export function diffOf({ file, kind, before, after, entries = [] }: Change): string[] {
  // An rc file can hold a key in any form, so none of the user's own lines is shown.
  const options = kind === 'rc' ? { ...OPTIONS, context: 0 } : OPTIONS;
  const shown = (text: string = ''): string =>
    withPlainLineEndings(kind === 'settings' ? maskValues(text, entries) : text);
  const [from, to] = [before === undefined ? '/dev/null' : file, after === undefined ? '/dev/null' : file];
  const patch = createTwoFilesPatch(from, to, shown(before), shown(after), undefined, undefined, options);
  return patch?.slice(0, -1).split('\n') ?? [`${file}: more than ${OPTIONS.maxEditLength} lines differ.`];
}
