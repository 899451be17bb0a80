import type { CheckContext, Finding } from '../agents/finding.js';
import type { ListedBroker } from '../base/protocol/messages/listing.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import { plural, shellQuote } from '../system/printable.js';
import { shortPath } from '../view/format.js';
import { sum } from '../view/listing.js';

const check = 'brokers';

function describeOrphans(orphans: ListedBroker[], level: 'note' | 'problem', which: string, remedy: string): Finding[] {
  if (orphans.length === 0) return [];
  const held = formatSize(sum(orphans, ({ memory }) => memory));
  const items = orphans.map(
    ({ pid, name, workspace, ageMs, memory }) =>
      `pid ${pid}: ${name} in ${shortPath(workspace)}, ${formatDuration(ageMs)} old, ${formatSize(memory)}`,
  );
  const message = `${plural(orphans.length, 'orphaned broker')} ${which}, holding ${held}`;
  return [{ check, level, message, items, remedy, pids: orphans.flatMap(({ pid }) => pid ?? []) }];
}

function describeFailed({ name, workspace, reason }: ListedBroker): Finding {
  const remedy = `See \`berth broker logs ${name} --workspace ${shellQuote(workspace)}\`.`;
  return { check, level: 'note', message: `${name} in ${shortPath(workspace)} failed: ${reason}`, remedy };
}

/** An unsupervised session may still want an orphan, so stopping one is never among the repairs. */
export function checkBrokers({ listing }: CheckContext): Finding[] {
  if (!listing) return [];
  const orphans = listing.brokers.filter(({ origin }) => origin === 'orphan');
  const unused = orphans.filter(({ clients }) => clients === 0);
  const others = orphans.filter(({ clients }) => clients !== 0);
  const findings = [
    ...describeOrphans(unused, 'problem', 'with no client', 'Run `berth broker stop --orphans`.'),
    ...describeOrphans(
      others,
      'note',
      'that may be in use',
      'When you are done with one, run `berth broker stop PID`.',
    ),
    ...listing.brokers.filter(({ state }) => state === 'failed').map(describeFailed),
  ];
  if (findings.length > 0) return findings;
  return [{ check, level: 'ok', message: `${listing.brokers.length} running, none orphaned` }];
}
