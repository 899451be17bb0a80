// The steps that `berth setup --undo` and `berth uninstall` share. They need nothing of the package.
import type { Work } from './apply.js';
import { type Changes, consider, isOwn } from './change.js';
import type { SettingsFile, SetupContext } from './description.js';
import { snippetOf } from './entries.js';
import { withoutEntries } from './settings.js';
import { assertWritable } from './user-files.js';

/** The file leaves the receipt unless it turns out to be an obstacle. */
export function planSettingsUndo(plan: Work, { file, entries }: SettingsFile, context: SetupContext): void {
  const { receipt } = plan;
  consider(plan, 'settings', file, snippetOf(entries), (before) => {
    // A file that never had Berth's entries is no obstacle, whatever state it is in.
    if (!receipt.settings[file] && !before?.includes('berth')) return undefined;
    const after = withoutEntries({ text: before, entries, receipt: receipt.settings[file], ...context });
    if (after !== before) assertWritable(file);
    delete receipt.settings[file];
    return after === before ? undefined : { after, entries };
  });
}

/** A file of the same name that Berth did not write stays. */
export function planFileRemoval(plan: Changes, file: string, context: SetupContext): void {
  consider(plan, 'installed', file, '', (before) =>
    before !== undefined && isOwn(file, before, context) ? {} : undefined,
  );
}
