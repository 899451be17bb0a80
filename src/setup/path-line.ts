// The line in an rc file that puts the launchers on PATH.
import { type Changes, consider } from './change.js';
import { applySplices } from './json-text.js';
import type { RcFiles } from './rc-files.js';
import type { Receipt } from './receipt.js';
import { hash } from './settings.js';
import { assertWritable } from './user-files.js';

/** The comment marks the line as Berth's. In a file with CRLF endings it also keeps the CR out of PATH. */
export const MARK = '# Added by berth setup';
const OWN_LINE = new RegExp(
  `^(?:export|set -gx|setenv) PATH[= ]"\\$HOME/[^"]*"(?: \\$PATH)? ${MARK}\\r?(?:\\n|$)`,
  'gm',
);

/** True also for a line that the user wrote. */
export function hasPathLine(text: string = ''): boolean {
  return text.split('\n').some((line) => /path/i.test(line) && line.split(/(?:^|\s)#/)[0]?.includes('share/berth/bin'));
}

function additionTo(text: string, command: string): string {
  // The user's last line is closed with LF alone, because a shell would take a CR for part of its last word.
  const closing = text === '' || text.endsWith('\n') ? '' : '\n';
  const afterContinuation = /\\\n?$/.test(text) ? '\n' : '';
  return `${closing}${afterContinuation}${command} ${MARK}${text.includes('\r\n') ? '\r\n' : '\n'}`;
}

export function planPathLine(plan: Changes, { files, command }: RcFiles, receipt: Receipt): void {
  for (const file of files) {
    consider(plan, 'rc', file, command, (before) => {
      if (hasPathLine(before)) return undefined;
      assertWritable(file);
      const text = before ?? '';
      const after = text + additionTo(text, command);
      const undo = [{ offset: text.length, length: after.length - text.length, text: '' }];
      receipt.settings[file] = { created: before === undefined, entries: [], exact: { hash: hash(after), undo } };
      return { after, mode: before === undefined ? 0o644 : undefined };
    });
  }
}

/** A file that has changed since setup loses only the marked line, and not even that if the user has reworked it. */
export function planPathLineUndo(plan: Changes, receipt: Receipt): void {
  for (const [file, { created, exact }] of Object.entries(receipt.settings)) {
    consider(plan, 'rc', file, `The line that ends in "${MARK}"`, (before = '') => {
      const after = exact?.hash === hash(before) ? applySplices(before, exact.undo) : before.replace(OWN_LINE, '');
      if (after !== before) assertWritable(file);
      delete receipt.settings[file];
      if (after === before) return undefined;
      return { after: created && after === '' ? undefined : after };
    });
  }
}
