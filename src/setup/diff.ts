import { type StructuredPatchHunk, structuredPatch } from 'diff';
import type { Change } from './change.js';
import { maskValues } from './masking.js';

const OPTIONS = { context: 2, maxEditLength: 2000 };

/** The kind of line ending, and whether the last line has one, would only clutter a diff that is for reading. */
function withPlainLineEndings(text: string = ''): string {
  return text === '' ? '' : text.replaceAll('\r\n', '\n').replace(/\n?$/, '\n');
}

function formatHunk({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk): string[] {
  // The unified format numbers an empty range by the line before it.
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  const heading = `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`;
  return [heading, ...lines];
}

/** A unified diff, for reading: it shows no value of the user's. */
export function diffOf({ file, kind, before, after, entries = [] }: Change): string[] {
  // An rc file can hold a key in any form, so none of the user's own lines is shown.
  const options = kind === 'rc' ? { ...OPTIONS, context: 0 } : OPTIONS;
  const shown = (text: string = ''): string =>
    withPlainLineEndings(kind === 'settings' ? maskValues(text, entries) : text);
  const patch = structuredPatch(file, file, shown(before), shown(after), '', '', options);
  return [
    `--- ${before === undefined ? '/dev/null' : file}`,
    `+++ ${after === undefined ? '/dev/null' : file}`,
    ...(patch?.hunks.flatMap(formatHunk) ?? [`More than ${OPTIONS.maxEditLength} lines differ.`]),
  ];
}
