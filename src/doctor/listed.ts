// Findings that the supervisor's listing holds already.
import type { CheckContext, Finding } from '../agents/finding.js';
import { formatSize } from '../base/text/units.js';
import { describeFile } from '../engine/causes/limits.js';
import { sum } from '../view/listing.js';

/** There is no repair, because somebody may still want these files. */
export function checkMemoryFiles({ listing }: CheckContext): Finding[] {
  const files = listing?.filesInMemory ?? [];
  if (files.length === 0) return [];
  return [
    {
      check: 'files-in-memory',
      level: 'note',
      message: `finished commands left ${formatSize(sum(files, ({ size }) => size))} of files in RAM`,
      items: files.map((file) => `${describeFile(file)}, from session ${file.session}`),
      paths: files.map(({ path }) => path),
      remedy: 'They take memory until they are deleted. Delete those that nobody needs.',
    },
  ];
}

export function checkAlerts({ listing }: CheckContext): Finding[] {
  return (listing?.alerts ?? []).map(({ message, remedy, workspace }) => ({
    check: 'alerts',
    level: 'note',
    message: workspace ? `${workspace}: ${message}` : message,
    remedy,
  }));
}
